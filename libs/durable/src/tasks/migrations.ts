import type { Migrations } from '../database/index.js';

// States are A2A's enum numbers: 1 and 2 are running, 6 and 8 wait for the caller, and the others are endings.
export const RUNNING = 'state IN (1, 2)';
export const INTERRUPTED = 'state IN (6, 8)';
export const ENDED = 'state IN (3, 4, 5, 7)';

// JSON is kept as text, since jsonb cannot hold every string that a caller may send.
const TASKS = `
  CREATE TABLE a2at.tasks (
    id text PRIMARY KEY,
    agent text NOT NULL,
    -- A hash of the agent, tenant and caller. Null once the task was answered with a bare message.
    scope text,
    context_id text NOT NULL,
    state smallint NOT NULL,
    changed_at timestamptz NOT NULL,
    -- The number of the last event.
    seq bigint NOT NULL DEFAULT 0,
    -- Rises whenever the right to write moves, which fences the writer before.
    turn integer NOT NULL DEFAULT 1,
    owner text,
    -- What another replica needs to call the agent again, where a durable run backs the turn.
    resumption text,
    -- Whether any replica but the owner may be waiting for events.
    watched boolean NOT NULL DEFAULT false,
    -- The task is this snapshot and the events after snapshot_seq.
    snapshot text NOT NULL,
    artifacts text NOT NULL DEFAULT '[]',
    snapshot_seq bigint NOT NULL DEFAULT 0
  );
  CREATE INDEX tasks_by_scope ON a2at.tasks (scope, changed_at, id);
  CREATE INDEX tasks_by_state ON a2at.tasks (scope, state, changed_at, id);
  CREATE INDEX tasks_by_context ON a2at.tasks (scope, context_id);
  CREATE INDEX tasks_running ON a2at.tasks (agent) WHERE state IN (1, 2);
  CREATE INDEX tasks_parked ON a2at.tasks (agent, changed_at) WHERE state IN (6, 8);
  CREATE INDEX tasks_ended ON a2at.tasks (changed_at) WHERE state IN (3, 4, 5, 7);
  CREATE INDEX tasks_with_runs ON a2at.tasks (agent) WHERE resumption IS NOT NULL;

  CREATE TABLE a2at.task_events (
    task_id text NOT NULL REFERENCES a2at.tasks ON DELETE CASCADE,
    seq bigint NOT NULL,
    is_artifact boolean NOT NULL,
    event text NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (task_id, seq)
  );
  CREATE INDEX task_events_by_age ON a2at.task_events (stored_at);

  CREATE TABLE a2at.task_messages (
    agent text NOT NULL,
    key text NOT NULL,
    task_id text NOT NULL REFERENCES a2at.tasks ON DELETE CASCADE,
    PRIMARY KEY (agent, key)
  );
  CREATE INDEX task_messages_by_task ON a2at.task_messages (task_id);

  CREATE TABLE a2at.push_configs (
    task_id text NOT NULL REFERENCES a2at.tasks ON DELETE CASCADE,
    id text NOT NULL,
    config text NOT NULL,
    PRIMARY KEY (task_id, id)
  );

  CREATE TABLE a2at.negotiations (key text PRIMARY KEY, state text NOT NULL, changed_at timestamptz NOT NULL);
  CREATE INDEX negotiations_by_age ON a2at.negotiations (changed_at)`;

// A task is its row and its events, which hold each message and artifact once. Event 0 is the task as it began.
const EVENTS_AS_CONTENT = `
  ALTER TABLE a2at.tasks
    -- Set only in a task of format 1 that has not been read since.
    ALTER snapshot DROP NOT NULL, ALTER artifacts DROP NOT NULL, ALTER artifacts DROP DEFAULT,
    -- The event that has the status's message, or 0.
    ADD status_seq bigint NOT NULL DEFAULT 0,
    ADD metadata text,
    ADD has_webhooks boolean NOT NULL DEFAULT false;
  UPDATE a2at.tasks SET has_webhooks = true WHERE id IN (SELECT task_id FROM a2at.push_configs);

  ALTER TABLE a2at.task_events
    DROP is_artifact,
    ADD in_history boolean NOT NULL DEFAULT false,
    ADD artifact integer,
    ADD is_loose boolean NOT NULL DEFAULT false;
  DROP INDEX a2at.task_events_by_age;
  CREATE INDEX task_events_loose ON a2at.task_events (stored_at) WHERE is_loose;

  -- The replica owes the task's webhooks the events after sent_seq.
  CREATE TABLE a2at.due_pushes (
    task_id text PRIMARY KEY REFERENCES a2at.tasks ON DELETE CASCADE,
    replica text NOT NULL,
    sent_seq bigint NOT NULL,
    last_seq bigint NOT NULL
  )`;

const count = (changes: string) => `
      INSERT INTO a2at.task_counts AS c SELECT scope, state, pg_backend_pid(), sum(n) FROM (${changes}) changes
      WHERE scope IS NOT NULL GROUP BY 1, 2 HAVING sum(n) <> 0
      ON CONFLICT (scope, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks`;
const [ADDED, REMOVED] = ['SELECT scope, state, 1 AS n FROM added', 'SELECT scope, state, -1 AS n FROM removed'];

// The total of a ListTasks is a sum of these counts. Each connection adds to rows of its own, so that no commit waits
// for another.
const COUNTS = `
  CREATE TABLE a2at.task_counts (
    scope text NOT NULL,
    state smallint NOT NULL,
    backend integer NOT NULL,
    tasks bigint NOT NULL,
    PRIMARY KEY (scope, state, backend)
  );
  CREATE FUNCTION a2at.count_tasks() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'INSERT' THEN ${count(ADDED)};
    ELSIF TG_OP = 'DELETE' THEN ${count(REMOVED)};
    ELSE ${count(`${ADDED} UNION ALL ${REMOVED}`)};
    END IF;
    RETURN NULL;
  END $$;
  CREATE TRIGGER count_inserted AFTER INSERT ON a2at.tasks REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION a2at.count_tasks();
  CREATE TRIGGER count_updated AFTER UPDATE ON a2at.tasks REFERENCING NEW TABLE AS added OLD TABLE AS removed
    EXECUTE FUNCTION a2at.count_tasks();
  CREATE TRIGGER count_deleted AFTER DELETE ON a2at.tasks REFERENCING OLD TABLE AS removed
    EXECUTE FUNCTION a2at.count_tasks();
  INSERT INTO a2at.task_counts SELECT scope, state, 0, count(*) FROM a2at.tasks WHERE scope IS NOT NULL GROUP BY 1, 2`;

// A task that is parked with its run has no owner, and nobody takes it over until its `wake_at`.
const WAKE_TIMES = `
  ALTER TABLE a2at.tasks ADD wake_at timestamptz NOT NULL DEFAULT '-infinity';
  DROP INDEX a2at.tasks_running;
  CREATE INDEX tasks_running ON a2at.tasks (wake_at, agent) WHERE state IN (1, 2);
  CREATE INDEX tasks_ended_with_runs ON a2at.tasks (agent) WHERE resumption IS NOT NULL AND state IN (3, 4, 5, 7)`;

/** The tables of tasks, their push configs and negotiation state. */
export const taskMigrations: Migrations = { feature: 'tasks', steps: [TASKS, EVENTS_AS_CONTENT, COUNTS, WAKE_TIMES] };
