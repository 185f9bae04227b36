# yaml-language-server: $schema=./a2at.schema.json
# Every setting, with its default. Written by `npm run docs`; see docs/reference/configuration.md.
a2at:
  server:
    # Serve the app's `@A2aAgent` providers. Off, the server has no route, port or timer.
    enabled: true
    # Where the A2A routes are, as the app receives them.
    path-prefix: /a2a/json
    # Also serve each route that has a colon with a slash in its place, for gateways that refuse a colon.
    slash-action-aliases-enabled: false
    # The main agent's card, in JSON or YAML, whole or partial. It wins over the decorator's, field by field.
    agent-card:
    # The address at which callers reach the app, which the card advertises.
    public-url:
    # Also serve the card at `GET /`.
    card-at-root: false
    # Put the card behind the guards too.
    card-guarded: false
    # Add the fields that A2A 0.3 clients read to a card fetched with no version. By default on, save for an agent that declares an A2A-T extension.
    legacy-card-enabled:
    # Guard classes or instances, in code, that identify nobody, so that a request which passes only them needs no caller id. Those of nestjs-cls and the throttler are known, but not their subclasses.
    non-authenticating-guards:
    # The largest request body, also once unzipped, and the largest gRPC message. A larger one gets 413 at once, before the guards.
    max-body-bytes: 4194304
    # The time between the SSE comments that keep a silent stream open. 0 sends none.
    heartbeat-interval-seconds: 15
    # How long a caller may leave a full stream or a large answer unread before its connection is cut. Its task goes on.
    stalled-stream-timeout-seconds: 60
    grpc:
      # Also serve gRPC, on a port of its own.
      enabled: false
      # The address that the gRPC port is bound to.
      host: 0.0.0.0
      # The main agent's gRPC port. 0 takes a free one.
      port: 50051
      # The `host:port` that the card advertises for gRPC. By default the app's host and this port.
      public-address:
      # The PEM certificate chain of the gRPC port. Without it the port is plaintext.
      cert-path:
      # The PEM key of that certificate.
      key-path:
      # The password of an encrypted key.
      key-password:
      # PEM certificates of the CAs of callers. With it, gRPC requires a client certificate.
      client-ca-path:
    # How long one call of an agent's method may take before its task fails. 0 is no limit.
    task-timeout-seconds: 3600
    # How long a task waits for its caller before it fails. 0 is no limit.
    input-timeout-seconds: 3600
    # How long a silent handler has to `reply` before a caller that does not block is told of a task.
    reply-window-seconds: 0.025
    # How long live tasks and runs may go on once the app is closing. Then they fail, or are handed to another replica.
    shutdown-grace-seconds: 20
    # Answer a message that its caller sends again with the task that it made.
    deduplicate-messages: true
    # One agent's tasks that have not ended, with those that wait for their caller where tasks are in memory. Past it, a new one gets 429.
    max-live-tasks: 10000
    # The size of one agent's live tasks in memory, estimated at one byte a character. Past it, a new one gets 429.
    max-live-bytes: 1073741824
    # The ended tasks that one agent keeps in memory; the oldest go first.
    max-stored-tasks: 10000
    # The size of the ended tasks that one agent keeps in memory; the oldest go first.
    max-stored-bytes: 268435456
    # The size of one task's messages and artifacts. Past it, the task fails.
    max-task-bytes: 67108864
    # One agent's open streams. Past it, a new one gets 429.
    max-streams: 10000
    # The size of the events that a stream or a webhook has yet to take; for a stream, appended chunks do not count. Past it, the stream ends or the webhook loses its waiting updates, and the task goes on.
    max-stream-backlog-bytes: 16777216
    push-notifications:
      # Send task updates to callers' webhooks.
      enabled: false
      # Where webhooks may be: host names, `*.example.com`, addresses and CIDR ranges.
      allowed-targets: []
      # The CAs that sign webhooks' certificates, in PEM, in place of Node's. A change to the file holds for new connections.
      ca-certs-path:
      # How long one delivery may take.
      timeout-seconds: 10
      # The tries at one update, after a timeout, a connection error, 408, 429 or 5xx. The pauses are random, up to 250 ms at first and twice as long each time, or up to a minute where `Retry-After` asks. An update that still fails is logged and skipped.
      max-attempts: 3
      # The webhooks of one task. One more gets 400.
      max-configs-per-task: 10
    signing:
      # The private key that signs the cards: P-256, or RSA of 2,048 bits or more. `a2at keygen --signing` makes one.
      key-path:
      # The key's `kid` in the JWKS that verifiers hold. By default its thumbprint.
      key-id:
      # The password of an encrypted key.
      key-password:
  agents:
    # Card files, folders of them, and agent URLs.
    cards: []
    # The age at which a card from a URL or the registry is fetched again, unless its cache headers say sooner.
    card-refresh-seconds: 300
    # A JWKS file. With it, a card from a URL or the registry must be signed by one of its keys.
    card-keys-path:
    # The agents' credentials file.
    credentials-path:
    # The credentials file's content, in its place.
    credentials:
    # The key of `enc:` values.
    credential-encryption-key:
    # Check an agent's certificate chain. If false, the host name is still checked over HTTP, and gRPC goes in plain text.
    ssl-verify: true
    # The CAs to trust, in place of Node's.
    ca-certs-path:
    # Servers' own certificates to trust beside the CAs. One without a name fits any host.
    server-certs-path:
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
    # The deadline of a whole call, with its negotiation and any wait for its turn.
    send-timeout-seconds: 600
    # The deadline of one get, list, cancel or card request.
    request-timeout-seconds: 30
    # How long to try to find, and then to cancel, the remote task of a call that failed.
    cancel-timeout-seconds: 5
    # The longest pause between polls. The first pauses are shorter.
    task-poll-interval-millis: 2000
    # After this long without an event, ask for the task's state beside its stream.
    quiet-stream-seconds: 30
    # How long a dead replica's request may still be on its way to an agent.
    recovery-wait-seconds: 5
    # After a crash in mid-send, send again if the agent lists no such task. If false, fail with `remote.outcome_unknown`.
    recovery-resend-enabled: true
    # Who makes a new context's id. With `agent`, a crash in mid-send fails with `remote.outcome_unknown`.
    context-id-from: client
    # The size of one answer, one stream event, and a task's artifacts together.
    max-response-bytes: 67108864
    # Tasks in progress on one agent at a time; with a store, from all replicas together. Further ones wait their turn.
    max-concurrent-calls:
    # The silence that ends a subscription. 0 is never.
    notification-idle-timeout-seconds: 0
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
  proxy:
    # The forward proxy for everything that the package calls. It may hold a user name and password.
    url:
    # Hosts to call directly: domains, addresses and CIDR ranges. A domain or address may have a port.
    no-proxy: []
    # Take `HTTPS_PROXY`, or else `HTTP_PROXY`, where `url` is not set, and add `NO_PROXY`.
    from-env: false
  orchestration:
    # The orchestration center.
    url:
    # The account to log in with.
    username:
    # The account's password.
    password:
    # A Bearer token, in place of an account.
    api-token:
    # The deadline of a load or a report, body included.
    timeout-seconds: 30
    # The deadline of a search, which the center ranks with a language model.
    search-timeout-seconds: 120
    # Check the center's certificate chain and host name.
    verify-server: true
    # The CAs to trust, in place of Node's.
    ca-certs-path:
    # Servers' own certificates to trust beside the CAs. One without a name fits any host.
    server-certs-path:
    # The client certificate for mTLS.
    client-cert-path:
    # The client certificate's key: PEM or DER.
    client-key-path:
    # The password of an encrypted key.
    client-key-password:
    # Certificate revocation lists.
    crl-path:
    dispatch:
      # Run the PSOP that the center's message chooses, and stream the events that it draws.
      enabled: false
      # The center's OPENAN_CENTER_DISPATCH_KEY, of 32 bytes or more, which checks its proof.
      key:
      # The callers who are trusted as the center is, without a proof: `id`, or `tenant/id`.
      callers: []
    reporting:
      # Report the runs of workflows that were loaded from the center.
      enabled: false
      # Events kept while the center cannot take them, plus two for each run under way.
      max-queued-events: 10000
      # Also report the first 2,048 characters of each successful task's outputs, as `result.summary`. Credentials are masked, and business data is not.
      summaries: false
      # The name under which the center knows this host, if it gave it a token of its own.
      source:
      # That host's token, which only reports use.
      token:
      # Where that host reports, if not at `orchestration.url`. It ends in `/api/v1/execution-events`.
      events-url:
  registry:
    # The registry center. Its cards join the agents' cards.
    url:
    # A Bearer token.
    api-token:
    # `url` is the center's listener for third parties. By default true with a `client-id`.
    third-party:
    # A third party's OAuth2 client, in place of a token.
    client-id:
    # That client's secret.
    client-secret:
    # The scope to ask for, such as `registry.vendor`, which may register.
    scope:
    # Publish the app's own cards at start-up, and send their heartbeats.
    register: false
    # The deadline of one request, body included.
    timeout-seconds: 30
    # Check the center's certificate chain and host name.
    verify-server: true
    # The CAs to trust, in place of Node's.
    ca-certs-path:
    # Servers' own certificates to trust beside the CAs. One without a name fits any host.
    server-certs-path:
    # The client certificate for mTLS.
    client-cert-path:
    # The client certificate's key: PEM or DER.
    client-key-path:
    # The password of an encrypted key.
    client-key-password:
    # Certificate revocation lists.
    crl-path:
  workflow:
    # Take workflows from `local-path`, and never from the center.
    local-enabled: false
    # A PSOP file, or a folder of them, read and checked at start-up. A run names one by its id, name or file name.
    local-path: config/workflows/
    # The `language` that callbacks are given, where a run names none.
    lang: zh
    # The deadline of one subtask (`onTask`, sending and negotiation together) or route decision. Under `max-concurrent-calls` the time starts anew at the send. By default `agents.send-timeout-seconds`.
    task-timeout-seconds:
    # Steps' policies by workflow id and then step name, laid over those in the PSOP. A name that is no step fails the run before it begins, or the boot for a local workflow.
    policies:
    # Runs in progress on one replica, parked ones aside. Past it, a new one fails with `workflow.busy`, but a dead replica's are still adopted.
    max-live-runs: 10000
    # Ended runs that are kept in memory, with their run ids, without `store.url`; the oldest go first.
    max-stored-runs: 1000
    # The estimated size of those ended runs.
    max-stored-bytes: 268435456
    # A run's latest events that a late subscriber is given.
    max-replayed-events: 1000
  content:
    # A `.env` file of `A2AT_*` content settings. The keys here win over it.
    env-path:
    # The language of templates and prompts. Unset: `en-US`.
    language:
    # Whether bundled or local task resources come first. Unset: `local_file` where a local folder is set, else `classpath`.
    prompt-source-type:
    # The folder of local scenarios, templates, slots and prompts.
    prompt-resource-local-root-dir:
    # The longest text that is sent to a model. Unset: 16,384.
    input-text-max-chars:
    # This side's part in a stateful negotiation. Unset: `client`.
    role:
    llm:
      # The kind of model service. For another, provide `LLM_PROVIDER`.
      provider:
      # The model's name.
      model:
      # An OpenAI-compatible service, up to `/chat/completions`.
      base-url:
      # The service's key; any text for a service that needs none.
      api-key:
      # The longest answer. Unset: the service's own limit.
      max-tokens:
      # The sampling temperature. Unset: the service's own.
      temperature:
      # Passed to models that reason.
      reasoning-effort:
      # Fields to add to each request. A null removes one.
      extra-body:
      # The deadline of one attempt, up to the answer's last byte. Unset: 60.
      timeout-seconds:
      # Attempts per step, clamped to 1–10. Unset: 3.
      max-attempts:
  store:
    # The PostgreSQL database that replicas share. Without it, all is kept in memory. It is read as `psql` reads it, with these differences. `sslmode=require` and `verify-ca` check the certificate and its name, unless you add `uselibpqcompat=true`. `ssl=true` or a TLS file, with no `sslmode`, means `verify-full`. The CAs are those of `sslrootcert` or else of Node, and `~/.postgresql` is not read. Channel binding is used only with `channel_binding=require`. `service`, `requirepeer`, `requiressl=1`, `require_auth`, `sslcrldir` and `gssencmode=require` are refused.
    url:
    # Reserves the database for the apps of this name. Any other refuses to start on it. To rename the app, update the `name` in the table `a2at.app`.
    app-name:
    # Connections in each of a replica's two pools, ours and DBOS's.
    pool-size: 10
    # How long a replica may be silent before the others take over its work. Keep it above the worst stall of a replica's event loop: a false alarm repeats callbacks, though no sends.
    lease-seconds: 10
    # How long ended tasks and runs are kept, with their message ids and run ids. A run stays at least until its task's `handle` has returned.
    retention-seconds: 604800
  inspector:
    # Serve the console of runs, and its JSON API.
    enabled: false
    # Where the page is, below the app's global prefix.
    path: /a2at/inspector
    # Guard classes or instances for the page, in code. They follow the app's global guards. A class that injects something must also be a provider of the app.
    guards:
    # Show a guarded viewer the runs of every caller, and not only their own.
    all-callers: false
    # Let a viewer whom a guard identifies answer, cancel and retry runs.
    actions-enabled: false
    # Runs whose messages the console keeps in memory; the oldest ended one goes first.
    max-runs: 100
  telemetry:
    # `openan` gives spans and metrics the names that OpenAN's views look for.
    names: a2at
