model:
  provider: custom
  default: mock-model
  base_url: "${URL}/v1"
  api_key: mock
  context_length: 1000000

# Everything below keeps Hermes from waiting on a network that is not there.
model_catalog:
  enabled: false
models_dev:
  url: "${URL}/models-dev.json"
telemetry:
  shared_metrics:
    enabled: false
security:
  tirith_enabled: false
  allow_lazy_installs: false
