FROM python:3.13-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/notify
WORKDIR /source
# The pinned libraries first: their layer outlives a change to the code.
COPY requirements.txt .
RUN /opt/notify/bin/pip install --requirement requirements.txt
COPY . .
RUN /opt/notify/bin/pip install --no-deps .

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home notify \
    && install --directory --owner notify --mode 700 /data
COPY --from=build /opt/notify /opt/notify
ENV PATH=/opt/notify/bin:$PATH NOTIFY_HOME=/data PYTHONUNBUFFERED=1 MALLOC_ARENA_MAX=2
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["notify"]
CMD ["web", "--host", "0.0.0.0"]
