# Every setting, with its default. Written by `npm run docs:config`; see docs/configuration.md.
a2at:
  server:
    # Serve the app's `@A2aAgent` providers.
    enabled: true
    # Where the A2A routes are, as the app receives them.
    path-prefix: /a2a/json
    # Also serve `/message/send` and its kin, for gateways that refuse a colon.
    slash-action-aliases-enabled: false
    # The agent's card, in JSON or YAML, whole or partial.
    agent-card:
    # The address at which callers reach the app, which the card advertises.
    public-url:
    # The largest request body.
    max-body-bytes: 4194304
    # The time between SSE comments. 0 sends none.
    heartbeat-interval-seconds: 15
    # How long one call of `handle` may take. 0 is no limit.
    task-timeout-seconds: 3600
    # How long live tasks may go on once the app is closing.
    shutdown-grace-seconds: 20
    # Tasks that have not ended. Past it, a new one gets 429.
    max-live-tasks: 10000
    # Ended tasks that the in-memory store keeps; the oldest go first.
    max-stored-tasks: 10000
    # Open streams. Past it, a new one gets 429.
    max-streams: 10000
  agents:
    # Card files, folders of them, and agent URLs.
    cards: []
    # The agents' credentials file.
    credentials-path:
    # The credentials file's content, in its place.
    credentials:
    # The key of `enc:` values.
    credential-encryption-key:
    # Check an agent's certificate chain. Its host name is checked either way.
    ssl-verify: true
    # The CAs to trust, in place of Node's.
    ca-certs-path:
    # The client certificate for mTLS.
    client-cert-path:
    # The client certificate's key: PEM or DER.
    client-key-path:
    # The password of an encrypted key.
    client-key-password:
    # Certificate revocation lists.
    crl-path:
    # `message:send`, or `message/send` for gateways that refuse a colon.
    action-style: colon
    # The binding to use where a card offers it.
    preferred-protocol:
    # The deadline of a whole task, negotiation included.
    send-timeout-seconds: 600
    # How long to wait for a subscription's first event.
    notification-ack-timeout-seconds: 300
    # Replies to Proposes within one task.
    max-negotiation-exchanges: 3
    # Other values for single agents, by card name.
    per-agent: {}
  task-cleanup:
    # At start-up, cancel every live task that the agents show to the app's identity.
    enabled: false
    # Stop the boot when the cleanup fails.
    fail-fast: true
    # Tasks per list request.
    page-size: 100
    # Live tasks per agent. More is a failure.
    max-tasks: 1000
  protocol-log:
    # Log each request to an agent and its answer, redacted, at debug level.
    enabled: false
    # Log bodies too.
    include-body: true
    # The most that is logged of one body or stream event.
    max-body-chars: 100000
  orchestration:
    # The orchestration center.
    url:
    # The account to log in with.
    username:
    # The account's password.
    password:
    # A Bearer token, in place of an account.
    api-token:
    # Check the center's certificate chain and host name.
    verify-server: true
    # The CAs to trust, in place of Node's.
    ca-certs-path:
    # The client certificate for mTLS.
    client-cert-path:
    # The client certificate's key: PEM or DER.
    client-key-path:
    # The password of an encrypted key.
    client-key-password:
  registry:
    # The registry center. Its cards join the agents' cards.
    url:
    # A Bearer token.
    api-token:
    # Publish the app's own cards at start-up.
    register: false
    # The deadline of one request, body included.
    timeout-seconds: 30
    # Check the center's certificate chain and host name.
    verify-server: true
    # The CAs to trust, in place of Node's.
    ca-certs-path:
    # The client certificate for mTLS.
    client-cert-path:
    # The client certificate's key: PEM or DER.
    client-key-path:
    # The password of an encrypted key.
    client-key-password:
  workflow:
    # Take workflows from `local-path`, and never from the center.
    local-enabled: false
    # A PSOP file, or a folder of them.
    local-path: config/workflows/
  content:
    # A `.env` file of `A2AT_*` content settings. The keys here win over it.
    env-path:
    # The language of templates and prompts.
    language:
    # Bundled resources, or those in a folder.
    prompt-source-type:
    # The folder of local resources.
    prompt-resource-local-root-dir:
    llm:
      # The kind of model service.
      provider:
      # The model's name.
      model:
      # An OpenAI-compatible service.
      base-url:
      # The service's key.
      api-key:
      # The longest answer.
      max-tokens:
      # The sampling temperature.
      temperature:
      # The deadline of one call.
      timeout-seconds:
  store:
    # The PostgreSQL database that replicas share. Without it, all is kept in memory.
    url:
  inspector:
    # Serve the read-only page of runs.
    enabled: false
