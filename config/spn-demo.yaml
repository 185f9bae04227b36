# The demo's host agent. The demo adds what it learns at run time: addresses, the throwaway CA and the logins.
a2at:
  server:
    path-prefix: /a2a/json
    slash-action-aliases-enabled: true
    agent-card: classpath:cards/host.json
  task-cleanup:
    enabled: true
    fail-fast: true
  workflow:
    # A2AT_WORKFLOW_LOCAL_ENABLED=true takes the workflow from here, and asks no center.
    local-path: classpath:workflows/
  inspector:
    enabled: true
