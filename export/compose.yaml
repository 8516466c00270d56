# The server has no authentication, so its ports are bound to loopback.
x-server: &server
  build: {context: .., dockerfile: export/Dockerfile}
  volumes: ["../serving/pose:/models/pose:ro"]  # New versions are picked up without a rebuild.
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
    command: ["--enable_batching", "--batching_parameters_file=/config/batching.config"]
    ports: ["127.0.0.1:8510:8500"]
