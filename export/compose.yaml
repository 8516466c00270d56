# The server has no authentication, so its ports are bound to loopback.
x-server: &server
  build: {context: .., dockerfile: export/Dockerfile}
  platform: linux/amd64
  restart: unless-stopped

services:
  # No batching: one corrupt upload would fail every request that it was batched with.
  pose:
    <<: *server
    ports: ["127.0.0.1:8500:8500", "127.0.0.1:8501:8501"]

  # Batching is a switch of the whole server. Send this one the `pixels` signature only.
  pose-pixels:
    <<: *server
    profiles: [pixels]
    # Each waiting request holds a gRPC thread, and the default of 4 a core can't fill the batches.
    command:
      - --enable_batching
      - --batching_parameters_file=/config/batching.config
      - --grpc_max_threads=256
    ports: ["127.0.0.1:8510:8500"]
