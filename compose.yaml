# Put cameras.toml beside this file, and the secrets that it names in .env.
services:
  oddwatch:
    build: .
    command: watch /config/cameras.toml -o /data/site --host 0.0.0.0 --port 8750
    env_file: .env
    environment:
      ODDWATCH_TOKEN: ${ODDWATCH_TOKEN:?set a long random token in .env}
    ports:
      - "8750:8750"
    volumes:
      - ./cameras.toml:/config/cameras.toml:ro
      - data:/data
    restart: unless-stopped

volumes:
  data:
