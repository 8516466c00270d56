# From the repository's root, after `keras-paf export serving/pose`:
#   docker build -f export/Dockerfile -t pose .
FROM tensorflow/serving:2.19.1
COPY export/models.config export/batching.config /config/
COPY serving/pose /models/pose
USER nobody
ENTRYPOINT ["tensorflow_model_server", "--port=8500", "--rest_api_port=8501", "--model_config_file=/config/models.config"]
