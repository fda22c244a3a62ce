# `--build-arg SERVICE=xapp`, `rapp` or `sim` builds a small image for one service. Without it, the image runs every
# command; add `ml` or `dl` to its EXTRAS to train models in the rApp.
ARG BASE=python:3.11-slim

FROM $BASE AS runtime
# Kernels are compiled for any CPU of this architecture, since those for the builder's would not load on another.
ENV PATH=/opt/jamwatch/bin:$PATH HOME=/tmp NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/tmp/kernels \
    JAMWATCH_XAPP_DATA_DIR=/var/lib/jamwatch JAMWATCH_RAPP_DATA_DIR=/var/lib/jamwatch

FROM runtime AS build
ARG EXTRAS=postgres,dask,serve
ENV PIP_CONSTRAINT=/src/constraints.txt PIP_NO_CACHE_DIR=1
COPY . /src
RUN python -m venv /opt/installer && /opt/installer/bin/pip install "pip>=25.1" \
    && python -m venv --without-pip /opt/jamwatch \
    && /opt/installer/bin/pip --python /opt/jamwatch install "/src[$EXTRAS]"
# These commands run every kernel but those of learned models, which compile in the background as a model loads.
RUN jamwatch sim generate demo log6 --out /tmp/logs \
    && jamwatch detect /tmp/logs --out /tmp/results \
    && jamwatch detect /tmp/logs --out /tmp/results --method paper \
    && jamwatch replay /tmp/logs --out /tmp/results \
    && jamwatch tune /tmp/logs --out /tmp/results/policy.json \
    && chmod -R a+rX /tmp/kernels
ARG SERVICE
# The libraries' own tests go too, and ONNX Runtime's copy of itself for C programs.
RUN if [ -n "$SERVICE" ]; then \
        /opt/installer/bin/python -m venv --without-pip --clear /opt/jamwatch \
        && /opt/installer/bin/pip --python /opt/jamwatch install --group "/src/pyproject.toml:$SERVICE" \
        && /opt/installer/bin/pip --python /opt/jamwatch install --no-deps /src; \
    fi \
    && find /opt/jamwatch \( -type d -name tests -o -name "libonnxruntime.so*" \) -prune -exec rm -r {} +

FROM runtime
ARG SERVICE
# LightGBM's wheel, in the `ml` extra, needs the system's OpenMP library.
RUN if [ -z "$SERVICE" ]; then \
        apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*; \
    fi \
    && useradd --uid 10001 --no-create-home jamwatch && install -d -o jamwatch /var/lib/jamwatch
COPY --from=build /opt/jamwatch /opt/jamwatch
COPY --from=build /tmp/kernels /opt/kernels
USER 10001
EXPOSE 4560 4561 8080 8090 50051
# Numba reads a cache only where it can also write, and the root file system is read-only.
ENTRYPOINT ["sh", "-c", "cp -R /opt/kernels/. \"$NUMBA_CACHE_DIR\" && exec jamwatch \"$@\"", "jamwatch"]
CMD ["xapp"]
