# From the top of the checkout: docker build --file docker/Dockerfile --tag kindsight .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md requirements-dev.txt ./
COPY dashboard dashboard
COPY resources resources
COPY static static
COPY templates templates
# As constraints, the pins choose versions and bring in none of the development tools.
RUN python -m venv /opt/kindsight \
    && /opt/kindsight/bin/pip install --no-cache-dir --constraint requirements-dev.txt .

FROM python:3.11-slim
RUN groupadd --gid 10001 kindsight \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /tmp kindsight \
    && install --directory --owner 10001 --group 10001 --mode 0700 /data
COPY --from=build /opt/kindsight /opt/kindsight
COPY docker/plugins/ /usr/local/bin/
# Credential plugins keep caches in HOME, and only /tmp need be writable.
ENV PATH=/opt/kindsight/bin:$PATH
ENV HOME=/tmp
ENV PYTHONUNBUFFERED=1
ENV KINDSIGHT_HOST=0.0.0.0
ENV KINDSIGHT_DATA_DIR=/data
# A number, because a kubelet cannot tell from a name that the user is not root.
USER 10001:10001
EXPOSE 8420
ENTRYPOINT ["kindsight"]
CMD ["serve"]
