FROM python:3.14-slim
COPY pyproject.toml README.md LICENSE /oddwatch/
COPY src /oddwatch/src
RUN pip install --no-cache-dir /oddwatch && useradd oddwatch && install -d -o oddwatch /data
USER oddwatch
WORKDIR /data
ENTRYPOINT ["oddwatch"]
CMD ["--help"]
