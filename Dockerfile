FROM python:3.14-slim
COPY pyproject.toml README.md LICENSE /oddwatch/
COPY src /oddwatch/src
RUN pip install --no-cache-dir /oddwatch && useradd --create-home oddwatch && install -d -o oddwatch /data
USER oddwatch
# Compile the kernels now, and not in each new container.
RUN python -c "import oddwatch.live.preload"
WORKDIR /data
ENTRYPOINT ["oddwatch"]
CMD ["--help"]
