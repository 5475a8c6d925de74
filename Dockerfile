FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system weirgate \
    && install --directory --owner weirgate /var/lib/weirgate /var/cache/weirgate
COPY --from=build /source/target/release/weirgate /usr/local/bin/
USER weirgate
ENV WEIRGATE_DATA_DIR=/var/lib/weirgate WEIRGATE_LISTEN=0.0.0.0:8700 HF_HOME=/var/cache/weirgate
VOLUME /var/lib/weirgate /var/cache/weirgate
EXPOSE 8700
ENTRYPOINT ["weirgate"]
CMD ["serve"]
