# Put cameras.toml beside this file, and in .env the time zone and the secrets that it names.
services:
  oddwatch:
    build: .
    command: watch /config/cameras.toml -o /data/site --host 0.0.0.0 --port 8750
    env_file: .env
    environment:
      ODDWATCH_TOKEN: ${ODDWATCH_TOKEN:?set a long random token in .env}
      TZ: ${TZ:?set the time zone in .env, like TZ=Europe/Paris}
    ports:
      - "8750:8750"
    volumes:
      - .:/config:ro  # with the models, masks and certificates that cameras.toml names
      - data:/data
    # For a local camera:
    # devices: [/dev/video0]
    # group_add: [video]
    restart: unless-stopped

volumes:
  data:
