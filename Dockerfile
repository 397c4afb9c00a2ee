FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY src src
# Cargo wants every target that the manifest names to exist.
RUN mkdir -p tests/integration /data && touch tests/integration/main.rs
RUN cargo build --release --locked --bin inquest

# The C library and certificate authorities, with no shell or package manager.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/inquest /usr/local/bin/inquest
COPY --from=build --chown=65532:65532 /data /data
COPY LICENSE /usr/share/doc/inquest/LICENSE
USER 65532:65532
ENV INQUEST_DATA_DIR=/data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/inquest"]
CMD ["serve"]
