model:
  provider: custom
  default: mock-model
  base_url: "${MODEL}/v1"
  api_key: mock
  context_length: 1000000

platforms:
  telegram:
    enabled: true
    extra:
      base_url: "${TELEGRAM}/bot"
      # With none it asks public resolvers for some. This one is reserved for documentation, and is never dialled.
      fallback_ips: [233.252.0.1]

# Everything below keeps Hermes from waiting on a network that is not there.
model_catalog:
  enabled: false
security:
  tirith_enabled: false
  allow_lazy_installs: false
