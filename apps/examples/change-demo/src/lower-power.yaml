# yaml-language-server: $schema=../../../../config/psop.schema.json
id: lower-power
steps:
  - name: plan
    subtasks: [{ agent: Assurance, description: List the cells }]
    next: [approve]
  - name: approve
    type: SelfLoop
    subtasks: [{ description: Ask for approval }]
    next: [{ step: window, condition: approved }]
  - name: window
    type: SelfLoop
    subtasks: [{ description: Wait for the night }]
    next: [apply]
  - name: apply
    context_from: [plan]
    subtasks: [{ description: Lower the power }]
    policy:
      for_each: { concurrency: 5, agent_from: vendor }
      retry: { attempts: 4, delay_seconds: 1, on: [cell.locked] }
      timeout_seconds: 120
      undo: true
    next: [verify]
  - name: verify
    subtasks: [{ agent: Assurance, description: Compare the KPIs }]
