import type { Migrations } from '../database/index.js';

const VERSION_TABLES = `
  CREATE TABLE a2at.replica_versions (
    replica text NOT NULL REFERENCES a2at.replicas ON DELETE CASCADE,
    version text NOT NULL,
    PRIMARY KEY (replica, version)
  );
  CREATE INDEX runs_by_version ON a2at.runs (version) WHERE ended_at IS NULL AND version IS NOT NULL`;

const SLOT_TABLE = `
  CREATE TABLE a2at.agent_slots (
    agent text NOT NULL,
    place bigint GENERATED ALWAYS AS IDENTITY,
    holder text PRIMARY KEY,
    execution_id text REFERENCES a2at.runs ON DELETE CASCADE,
    replica text NOT NULL
  );
  COMMENT ON COLUMN a2at.agent_slots.execution_id IS 'Null for a direct call, whose place ends with its replica';
  CREATE INDEX agent_slots_in_order ON a2at.agent_slots (agent, place);
  CREATE INDEX agent_slots_by_run ON a2at.agent_slots (execution_id)`;

const LISTING_COLUMNS = `ALTER TABLE a2at.run_answers ADD actor text;
  ALTER TABLE a2at.runs
    ADD retries integer NOT NULL DEFAULT 0,
    ADD retry text,
    ADD sequence bigserial,
    ADD started_at bigint,
    ADD workflow text,
    ADD state text,
    ADD waits boolean,
    ADD summary text,
    ADD search text;
  COMMENT ON COLUMN a2at.runs.retry IS 'The latest retry, which its next owner stores as a fact';
  COMMENT ON COLUMN a2at.runs.workflow IS 'A hash of its id';
  COMMENT ON COLUMN a2at.runs.summary IS 'Null until a run of format 1 has been read';
  CREATE INDEX runs_listed ON a2at.runs (started_at, sequence);
  CREATE INDEX runs_listed_by_caller ON a2at.runs (scope, started_at, sequence);
  CREATE INDEX runs_listed_by_workflow ON a2at.runs (workflow, started_at, sequence);
  CREATE INDEX runs_listed_by_state ON a2at.runs (state, started_at, sequence);
  CREATE INDEX runs_listed_waiting ON a2at.runs (started_at, sequence) WHERE waits;
  CREATE INDEX runs_unlisted ON a2at.runs (execution_id) WHERE summary IS NULL`;

// JSON is kept as text, since jsonb reorders keys and refuses \u0000.
export const runMigrations: Migrations = {
  feature: 'runs',
  steps: [
    `CREATE TABLE a2at.runs (
       execution_id text PRIMARY KEY,
       run_id text,
       scope text NOT NULL,
       task_id text,
       spec text NOT NULL,
       cancellation text,
       adopt_after timestamptz NOT NULL,
       claimed_from text,
       ended_at timestamptz,
       UNIQUE (run_id, scope)
     );
     COMMENT ON COLUMN a2at.runs.run_id IS 'Null once the run has expired and waits to be deleted';
     CREATE INDEX runs_live ON a2at.runs (task_id) WHERE ended_at IS NULL;
     CREATE INDEX runs_ended ON a2at.runs (ended_at) WHERE ended_at IS NOT NULL;
     CREATE TABLE a2at.run_answers (
       execution_id text NOT NULL REFERENCES a2at.runs ON DELETE CASCADE,
       job text NOT NULL,
       answer text,
       PRIMARY KEY (execution_id, job)
     );
     COMMENT ON COLUMN a2at.run_answers.answer IS 'Null if the wait expired first'`,
    `ALTER TABLE a2at.runs ADD origin text;
     CREATE INDEX runs_by_task ON a2at.runs (task_id) WHERE task_id IS NOT NULL`,
    `ALTER TABLE a2at.runs DROP adopt_after, DROP claimed_from,
       ADD owner text,
       ADD wake_at timestamptz,
       ADD segment integer NOT NULL DEFAULT 0,
       ADD length integer NOT NULL DEFAULT 0,
       ADD version text,
       ADD undoes boolean NOT NULL DEFAULT false;
     COMMENT ON COLUMN a2at.runs.wake_at IS 'Set while a live run has no owner';
     COMMENT ON COLUMN a2at.runs.segment IS 'The number of its latest DBOS workflow';
     COMMENT ON COLUMN a2at.runs.length IS 'How many steps its workflows are known to have';
     COMMENT ON COLUMN a2at.runs.version IS 'Its control point, if that has a version';
     UPDATE a2at.runs SET wake_at = now() WHERE ended_at IS NULL;
     CREATE INDEX runs_owned ON a2at.runs (owner) WHERE owner IS NOT NULL;
     CREATE INDEX runs_parked ON a2at.runs (wake_at) WHERE wake_at IS NOT NULL`,
    VERSION_TABLES,
    SLOT_TABLE,
    LISTING_COLUMNS,
  ],
};
