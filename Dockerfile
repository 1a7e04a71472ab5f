FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/webbamt UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.12-slim
# numba reads a cache only from a folder that it may also write to.
RUN useradd --uid 10001 --create-home webbamt && install -d -m 700 -o webbamt /data /kernels
COPY --from=build /opt/webbamt /opt/webbamt
ENV PATH=/opt/webbamt/bin:$PATH WEBBAMT_DATA_DIR=/data NUMBA_CACHE_DIR=/kernels
USER webbamt
WORKDIR /home/webbamt
RUN python -c "from webbamt.core.api.warm import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz', timeout=9)"]
CMD ["webbamt", "serve", "--host", "0.0.0.0"]
