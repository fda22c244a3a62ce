# One image for the xApp, the rApp and the simulator. Add `ml` or `dl` to EXTRAS to train models in the rApp.
FROM python:3.11-slim AS build
ARG EXTRAS=postgres,dask,serve
COPY . /src
RUN python -m venv /opt/jamwatch && /opt/jamwatch/bin/pip install --no-cache-dir "/src[$EXTRAS]"

FROM python:3.11-slim
# LightGBM's wheel, in the `ml` extra, needs the system's OpenMP library.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/jamwatch /opt/jamwatch
# Kernels are compiled for any CPU of this architecture, since those for the builder's would not load on another.
ENV PATH=/opt/jamwatch/bin:$PATH HOME=/tmp NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/tmp/kernels \
    JAMWATCH_XAPP_DATA_DIR=/var/lib/jamwatch JAMWATCH_RAPP_DATA_DIR=/var/lib/jamwatch
# These commands run every kernel but those of learned models, which compile in the background as a model loads.
RUN jamwatch sim generate demo log6 --out /tmp/logs \
    && jamwatch detect /tmp/logs --out /tmp/results \
    && jamwatch detect /tmp/logs --out /tmp/results --method paper \
    && jamwatch replay /tmp/logs --out /tmp/results \
    && jamwatch tune /tmp/logs --out /tmp/results/policy.json \
    && mv /tmp/kernels /opt/kernels && chmod -R a+rX /opt/kernels && find /tmp -mindepth 1 -delete \
    && useradd --uid 10001 --no-create-home jamwatch && install -d -o jamwatch /var/lib/jamwatch
USER 10001
EXPOSE 4560 4561 8080 8090 50051
# Numba reads a cache only where it can also write, and the root file system is read-only.
ENTRYPOINT ["sh", "-c", "cp -R /opt/kernels/. \"$NUMBA_CACHE_DIR\" && exec jamwatch \"$@\"", "jamwatch"]
CMD ["xapp"]
