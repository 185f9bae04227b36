-- {"dumpedAt":1798375118979,"endedTask":"f42e430c-fb33-4895-9b3e-282c73426827","parkedTask":"e1142532-a6a2-473f-836f-d1a4a9432aee","boundTask":"c486e926-607a-4b69-83e7-c050f732d151","remoteTasks":[{"text":"slow winner","id":"019b661b-d669-401c-b676-08cd3447a9ef","contextId":"5109c610-2164-530f-913b-fe2b81612670"},{"text":"slow haggle","id":"8f86fabf-64dc-436b-805d-c1d41db9f633","contextId":"345b731d-85bd-5c6b-abbf-d90dcf671390"},{"text":"slow one","id":"872f699a-f801-4209-8717-39b49ed2958c","contextId":"73699662-6ac5-505b-996a-c6cd4fee9fd1"},{"text":"slow cancelled","id":"894168ca-bad2-41fd-acb9-289f3d3f8f0e","contextId":"f1f519a2-68e4-556d-b9f6-bc652cee33e3"},{"text":"slow bound","id":"d8868ba5-c5e9-44c8-a355-f434385c172b","contextId":"8de25bb2-ad3b-5416-a80a-4b429595b8d4"},{"text":"slow unrecorded","id":"1b4b0bd9-ba00-4894-8c63-b93045ab9b1a","contextId":"fa46aceb-6344-50a8-aafb-8b43562641bd"}]}
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA a2at;
CREATE SCHEMA a2at_dbos;
CREATE FUNCTION a2at.count_tasks() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF TG_OP = 'INSERT' THEN 
      INSERT INTO a2at.task_counts AS c SELECT scope, state, pg_backend_pid(), sum(n) FROM (SELECT scope, state, 1 AS n FROM added) changes
      WHERE scope IS NOT NULL GROUP BY 1, 2 HAVING sum(n) <> 0
      ON CONFLICT (scope, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks;
    ELSIF TG_OP = 'DELETE' THEN 
      INSERT INTO a2at.task_counts AS c SELECT scope, state, pg_backend_pid(), sum(n) FROM (SELECT scope, state, -1 AS n FROM removed) changes
      WHERE scope IS NOT NULL GROUP BY 1, 2 HAVING sum(n) <> 0
      ON CONFLICT (scope, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks;
    ELSE 
      INSERT INTO a2at.task_counts AS c SELECT scope, state, pg_backend_pid(), sum(n) FROM (SELECT scope, state, 1 AS n FROM added UNION ALL SELECT scope, state, -1 AS n FROM removed) changes
      WHERE scope IS NOT NULL GROUP BY 1, 2 HAVING sum(n) <> 0
      ON CONFLICT (scope, state, backend) DO UPDATE SET tasks = c.tasks + excluded.tasks;
    END IF;
    RETURN NULL;
  END $$;
CREATE FUNCTION a2at_dbos.enqueue_workflow(workflow_name text, queue_name text, positional_args json[] DEFAULT ARRAY[]::json[], named_args json DEFAULT '{}'::json, class_name text DEFAULT NULL::text, config_name text DEFAULT NULL::text, workflow_id text DEFAULT NULL::text, app_version text DEFAULT NULL::text, timeout_ms bigint DEFAULT NULL::bigint, deadline_epoch_ms bigint DEFAULT NULL::bigint, deduplication_id text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, queue_partition_key text DEFAULT NULL::text, authenticated_user text DEFAULT NULL::text, authenticated_roles text DEFAULT NULL::text, delay_until_epoch_ms bigint DEFAULT NULL::bigint, application_name text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    v_workflow_id TEXT;
    v_serialized_inputs TEXT;
    v_owner_xid TEXT;
    v_now BIGINT;
    v_recovery_attempts INT4 := 0;
    v_priority INT4;
    v_status TEXT;
BEGIN
    -- Validate required parameters
    IF workflow_name IS NULL OR workflow_name = '' THEN
        RAISE EXCEPTION 'Workflow name cannot be null or empty';
    END IF;
    IF queue_name IS NULL OR queue_name = '' THEN
        RAISE EXCEPTION 'Queue name cannot be null or empty';
    END IF;
    IF named_args IS NOT NULL AND jsonb_typeof(named_args::jsonb) != 'object' THEN
        RAISE EXCEPTION 'Named args must be a JSON object';
    END IF;
    IF workflow_id IS NOT NULL AND workflow_id = '' THEN
        RAISE EXCEPTION 'Workflow ID cannot be an empty string if provided.';
    END IF;
    IF delay_until_epoch_ms IS NOT NULL AND delay_until_epoch_ms < 0 THEN
        RAISE EXCEPTION 'delay_until_epoch_ms must be >= 0';
    END IF;
    v_workflow_id := COALESCE(workflow_id, gen_random_uuid()::TEXT);
    v_owner_xid := gen_random_uuid()::TEXT;
    v_priority := COALESCE(priority, 0);
    v_serialized_inputs := json_build_object(
        'positionalArgs', positional_args,
        'namedArgs', named_args
    )::TEXT;
    v_now := EXTRACT(epoch FROM now()) * 1000;
    v_status := CASE WHEN delay_until_epoch_ms IS NULL THEN 'ENQUEUED' ELSE 'DELAYED' END;
    INSERT INTO "a2at_dbos".workflow_status (
        workflow_uuid, status,
        name, class_name, config_name,
        queue_name, deduplication_id, priority, queue_partition_key,
        application_version,
        created_at, updated_at, recovery_attempts,
        workflow_timeout_ms, workflow_deadline_epoch_ms,
        parent_workflow_id, owner_xid, serialization,
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name
    ) VALUES (
        v_workflow_id, v_status,
        workflow_name, class_name, config_name,
        queue_name, deduplication_id, v_priority, queue_partition_key,
        app_version,
        v_now, v_now, v_recovery_attempts,
        timeout_ms, deadline_epoch_ms,
        NULL, v_owner_xid, 'portable_json',
        authenticated_user, authenticated_roles,
        delay_until_epoch_ms, application_name
    )
    ON CONFLICT (workflow_uuid)
    DO UPDATE SET
        updated_at = EXCLUDED.updated_at;
    INSERT INTO "a2at_dbos".workflow_input (
        workflow_uuid, inputs, retention_timestamp
    ) VALUES (
        v_workflow_id, v_serialized_inputs, v_now
    )
    ON CONFLICT (workflow_uuid) DO NOTHING;
    RETURN v_workflow_id;
EXCEPTION
    WHEN unique_violation THEN
        RAISE EXCEPTION 'DBOS queue duplicated'
            USING DETAIL = format('Workflow %s with queue %s and deduplication ID %s already exists', v_workflow_id, queue_name, deduplication_id),
                ERRCODE = 'unique_violation';
END;
$$;
CREATE FUNCTION a2at_dbos.send_message(destination_id text, message json, topic text DEFAULT NULL::text, message_id text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
        DECLARE
            v_topic TEXT := COALESCE(topic, '__null__topic__');
            v_message_id TEXT := COALESCE(message_id, gen_random_uuid()::TEXT);
        BEGIN
            INSERT INTO "a2at_dbos".notifications (
                destination_uuid, topic, message, message_uuid, serialization
            ) VALUES (
                destination_id, v_topic, message, v_message_id, 'portable_json'
            )
            ON CONFLICT (message_uuid) DO NOTHING;
        EXCEPTION
            WHEN foreign_key_violation THEN
                RAISE EXCEPTION 'DBOS non-existent workflow'
                   USING DETAIL = format('Destination workflow %s does not exist', destination_id),
                        ERRCODE = 'foreign_key_violation';
        END;
        $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE a2at.agent_slots (
    agent text NOT NULL,
    place bigint NOT NULL,
    holder text NOT NULL,
    execution_id text,
    replica text NOT NULL
);
COMMENT ON COLUMN a2at.agent_slots.execution_id IS 'Null for a direct call, whose place ends with its replica';
ALTER TABLE a2at.agent_slots ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME a2at.agent_slots_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE a2at.app (
    name text NOT NULL
);
CREATE TABLE a2at.dispatch_claims (
    execution_id text NOT NULL,
    holder text NOT NULL,
    claimed_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE a2at.due_pushes (
    task_id text NOT NULL,
    replica text NOT NULL,
    sent_seq bigint NOT NULL,
    last_seq bigint NOT NULL
);
CREATE TABLE a2at.migrations (
    feature text NOT NULL,
    step integer NOT NULL,
    format_version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE a2at.negotiations (
    key text NOT NULL,
    state text NOT NULL,
    changed_at timestamp with time zone NOT NULL
);
CREATE TABLE a2at.push_configs (
    task_id text NOT NULL,
    id text NOT NULL,
    config text NOT NULL
);
CREATE TABLE a2at.replica_versions (
    replica text NOT NULL,
    version text NOT NULL
);
CREATE TABLE a2at.replicas (
    id text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    format_version integer NOT NULL,
    agents text[]
);
CREATE TABLE a2at.report_events (
    execution_id text NOT NULL,
    seq integer NOT NULL,
    replica_id text NOT NULL,
    "position" bigint NOT NULL,
    event text NOT NULL
);
ALTER TABLE a2at.report_events ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME a2at.report_events_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE a2at.run_answers (
    execution_id text NOT NULL,
    job text NOT NULL,
    answer text,
    actor text
);
COMMENT ON COLUMN a2at.run_answers.answer IS 'Null if the wait expired first';
CREATE TABLE a2at.runs (
    execution_id text NOT NULL,
    run_id text,
    scope text NOT NULL,
    task_id text,
    spec text NOT NULL,
    cancellation text,
    ended_at timestamp with time zone,
    origin text,
    owner text,
    wake_at timestamp with time zone,
    segment integer DEFAULT 0 NOT NULL,
    length integer DEFAULT 0 NOT NULL,
    version text,
    undoes boolean DEFAULT false NOT NULL,
    retries integer DEFAULT 0 NOT NULL,
    retry text,
    sequence bigint NOT NULL,
    started_at bigint,
    workflow text,
    state text,
    waits boolean,
    summary text,
    search text
);
COMMENT ON COLUMN a2at.runs.run_id IS 'Null once the run has expired and waits to be deleted';
COMMENT ON COLUMN a2at.runs.wake_at IS 'Set while a live run has no owner';
COMMENT ON COLUMN a2at.runs.segment IS 'The number of its latest DBOS workflow';
COMMENT ON COLUMN a2at.runs.length IS 'How many steps its workflows are known to have';
COMMENT ON COLUMN a2at.runs.version IS 'Its control point, if that has a version';
COMMENT ON COLUMN a2at.runs.retry IS 'The latest retry, which its next owner stores as a fact';
COMMENT ON COLUMN a2at.runs.workflow IS 'A hash of its id';
COMMENT ON COLUMN a2at.runs.summary IS 'Null until a run of format 1 has been read';
CREATE SEQUENCE a2at.runs_sequence_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE a2at.runs_sequence_seq OWNED BY a2at.runs.sequence;
CREATE TABLE a2at.subscription_events (
    id text NOT NULL,
    name text NOT NULL,
    "position" bigint NOT NULL,
    received_at bigint NOT NULL,
    attempts integer NOT NULL,
    event text NOT NULL
);
ALTER TABLE a2at.subscription_events ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME a2at.subscription_events_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE a2at.subscriptions (
    name text NOT NULL,
    replica_id text,
    task_id text
);
CREATE TABLE a2at.task_counts (
    scope text NOT NULL,
    state smallint NOT NULL,
    backend integer NOT NULL,
    tasks bigint NOT NULL
);
CREATE TABLE a2at.task_events (
    task_id text NOT NULL,
    seq bigint NOT NULL,
    event text NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL,
    in_history boolean DEFAULT false NOT NULL,
    artifact integer,
    is_loose boolean DEFAULT false NOT NULL
);
CREATE TABLE a2at.task_messages (
    agent text NOT NULL,
    key text NOT NULL,
    task_id text NOT NULL
);
CREATE TABLE a2at.tasks (
    id text NOT NULL,
    agent text NOT NULL,
    scope text,
    context_id text NOT NULL,
    state smallint NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    seq bigint DEFAULT 0 NOT NULL,
    turn integer DEFAULT 1 NOT NULL,
    owner text,
    resumption text,
    watched boolean DEFAULT false NOT NULL,
    snapshot text,
    artifacts text,
    snapshot_seq bigint DEFAULT 0 NOT NULL,
    status_seq bigint DEFAULT 0 NOT NULL,
    metadata text,
    has_webhooks boolean DEFAULT false NOT NULL,
    wake_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);
CREATE TABLE a2at_dbos.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE a2at_dbos.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE a2at_dbos.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE a2at_dbos.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE a2at_dbos.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE a2at_dbos.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE a2at_dbos.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE a2at_dbos.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE a2at_dbos.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE a2at_dbos.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE a2at_dbos.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE a2at_dbos.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text
);
CREATE TABLE a2at_dbos.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text
);
ALTER TABLE ONLY a2at.runs ALTER COLUMN sequence SET DEFAULT nextval('a2at.runs_sequence_seq'::regclass);
INSERT INTO a2at.migrations VALUES ('replicas', 1, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('replicas', 2, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('app', 1, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('tasks', 1, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('tasks', 2, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('tasks', 3, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('tasks', 4, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('runs', 1, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('runs', 2, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('runs', 3, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('runs', 4, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('runs', 5, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('runs', 6, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('reporting', 1, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('dispatch', 1, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.migrations VALUES ('subscriptions', 1, 2, '2026-12-27 12:38:34.925702+00');
INSERT INTO a2at.negotiations VALUES ('CcxmeNrJUjituxdsR31xh8zlJM6MteDD3sM7aQM1u6I', '{"negotiationType":"information","negotiationId":"negotiation","role":"server","round":2,"status":"in-progress","extra":{}}', '2026-12-27 12:38:38.94024+00');
INSERT INTO a2at.push_configs VALUES ('f42e430c-fb33-4895-9b3e-282c73426827', 'hook', '{"tenant":"","id":"hook","taskId":"f42e430c-fb33-4895-9b3e-282c73426827","url":"http://127.0.0.1/hook","token":""}');
INSERT INTO a2at.replicas VALUES ('861a7004-79d7-42a5-96e3-623816972347', '2026-12-27 12:38:41.236233+00', 2, '{Host}');
INSERT INTO a2at.report_events OVERRIDING SYSTEM VALUE VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', 1, '1bf04725-1645-4ccc-bbc4-5d855fc2be56', 1, '{"specversion":"1.0","id":"452689bb-85a9-599a-8a40-991ca5aa4355","source":"urn:center","subject":"cda5f0a3-3bb7-4c97-9948-e9b6381933e8","type":"dev.openan.workflow.step.started.v1","seq":"1","time":"2026-12-27T12:38:38.948Z","data":{"step_ref":"s0"}}');
INSERT INTO a2at.run_answers VALUES ('c4f23fed-fce0-416d-b512-481b9ab2b946', 's0/t0', '"in time"', NULL);
INSERT INTO a2at.runs VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', 'ended', 'yOgFIriUjlzsuTbNGk5a6rhZub75hGTP6MI4AX-yUNs', NULL, '{"executionId":"cda5f0a3-3bb7-4c97-9948-e9b6381933e8","runId":"ended","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"finished","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"finished"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"","language":"zh","caller":{"id":"alice","tenant":"east","claims":{}},"startedAt":1798375116749,"taskTimeoutMs":600000}', NULL, '2026-12-27 12:38:37.138492+00', NULL, NULL, NULL, 0, 3, NULL, false, 0, NULL, 1, 1798375116749, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'succeeded', false, '{"runId":"ended","executionId":"cda5f0a3-3bb7-4c97-9948-e9b6381933e8","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":"alice","tenant":"east"},"state":"succeeded","startedAt":1798375116749,"endedAt":1798375117120,"retries":0,"waiting":[],"waitingCount":0}', 'ended
cda5f0a3-3bb7-4c97-9948-e9b6381933e8
flow
flow
alice
');
INSERT INTO a2at.runs VALUES ('9017657b-45bb-46d9-8612-84c13f87005f', 'suspended', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"9017657b-45bb-46d9-8612-84c13f87005f","runId":"suspended","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"approve","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"approve"}],"next":[{"step":"whoami","condition":""}],"layer":0},{"name":"whoami","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"whoami"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"","language":"zh","context":"suspended","caller":{"id":"","claims":{}},"startedAt":1798375118062,"taskTimeoutMs":600000}', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', NULL, 0, 1, NULL, false, 0, NULL, 5, 1798375118062, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'suspended', true, '{"runId":"suspended","executionId":"9017657b-45bb-46d9-8612-84c13f87005f","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":""},"state":"suspended","startedAt":1798375118062,"retries":0,"waiting":[{"key":"approval","step":"approve","expiresAt":1798461518188,"prompt":"Go on?"}],"waitingCount":1,"wakesAt":1798461518188}', 'suspended
9017657b-45bb-46d9-8612-84c13f87005f
flow
flow
');
INSERT INTO a2at.runs VALUES ('2978b77d-baf4-4c4d-ab23-f5e2cd8059c9', 'negotiated', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"2978b77d-baf4-4c4d-ab23-f5e2cd8059c9","runId":"negotiated","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow haggle","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow haggle"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"","language":"zh","context":"negotiated","caller":{"id":"","claims":{}},"startedAt":1798375117974,"taskTimeoutMs":600000}', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', NULL, 0, 4, NULL, false, 0, NULL, 4, 1798375117974, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'running', false, '{"runId":"negotiated","executionId":"2978b77d-baf4-4c4d-ab23-f5e2cd8059c9","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":""},"state":"running","startedAt":1798375117974,"retries":0,"waiting":[],"waitingCount":0}', 'negotiated
2978b77d-baf4-4c4d-ab23-f5e2cd8059c9
flow
flow
');
INSERT INTO a2at.runs VALUES ('cebd2f6d-f087-4a35-ad57-4497e9f01571', '75a116c6-a44d-5ba8-b271-a28cb0491f81', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', 'f42e430c-fb33-4895-9b3e-282c73426827', '{"executionId":"cebd2f6d-f087-4a35-ad57-4497e9f01571","runId":"75a116c6-a44d-5ba8-b271-a28cb0491f81","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"earlier","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"earlier"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"earlier\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"earlier\"}],\"next\":[]}]}","language":"zh","caller":{"id":"","claims":{}},"taskId":"f42e430c-fb33-4895-9b3e-282c73426827","taskDeadline":1798378717347,"startedAt":1798375117369,"taskTimeoutMs":600000}', NULL, '2026-12-27 12:38:37.707745+00', '{"messageId":"17233ddc-3d9a-4719-ac85-844411aed9e2","name":"flow","ordinal":0}', NULL, NULL, 0, 3, NULL, false, 0, NULL, 2, 1798375117369, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'succeeded', false, '{"runId":"75a116c6-a44d-5ba8-b271-a28cb0491f81","executionId":"cebd2f6d-f087-4a35-ad57-4497e9f01571","workflow":{"id":"flow","name":"Flow"},"intent":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"earlier\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"earlier\"}],\"next\":[]}]}","caller":{"id":""},"taskId":"f42e430c-fb33-4895-9b3e-282c73426827","state":"succeeded","startedAt":1798375117369,"endedAt":1798375117621,"retries":0,"waiting":[],"waitingCount":0}', '75a116c6-a44d-5ba8-b271-a28cb0491f81
cebd2f6d-f087-4a35-ad57-4497e9f01571
f42e430c-fb33-4895-9b3e-282c73426827
flow
flow
{"id":"flow","name":"flow","steps":[{"name":"earlier","subtasks":[{"agent":"peer","skill":"skill","description":"earlier"}],"next":[]}]}');
INSERT INTO a2at.runs VALUES ('00a09bac-362a-4c10-bca5-2ac8192f5695', 'settling', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"00a09bac-362a-4c10-bca5-2ac8192f5695","runId":"settling","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"settled","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"settled"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"","language":"zh","caller":{"id":"","claims":{}},"startedAt":1798375118625,"taskTimeoutMs":600000}', NULL, '2026-12-27 12:38:38.689234+00', NULL, NULL, NULL, 0, 3, NULL, false, 0, NULL, 9, 1798375118625, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'succeeded', false, '{"runId":"settling","executionId":"00a09bac-362a-4c10-bca5-2ac8192f5695","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":""},"state":"succeeded","startedAt":1798375118625,"endedAt":1798375118674,"retries":0,"waiting":[],"waitingCount":0}', 'settling
00a09bac-362a-4c10-bca5-2ac8192f5695
flow
flow
');
INSERT INTO a2at.runs VALUES ('30fbecd6-be58-44d3-a664-12f2f0703fdd', 'unrecorded', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"30fbecd6-be58-44d3-a664-12f2f0703fdd","runId":"unrecorded","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow unrecorded","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow unrecorded"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"","language":"zh","context":"unrecorded","caller":{"id":"","claims":{}},"startedAt":1798375118697,"taskTimeoutMs":600000}', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', NULL, 0, 0, NULL, false, 0, NULL, 10, 1798375118697, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'running', false, '{"runId":"unrecorded","executionId":"30fbecd6-be58-44d3-a664-12f2f0703fdd","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":""},"state":"running","startedAt":1798375118697,"retries":0,"waiting":[],"waitingCount":0}', 'unrecorded
30fbecd6-be58-44d3-a664-12f2f0703fdd
flow
flow
');
INSERT INTO a2at.runs VALUES ('c4f23fed-fce0-416d-b512-481b9ab2b946', 'answered', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"c4f23fed-fce0-416d-b512-481b9ab2b946","runId":"answered","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"approve","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"approve"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"","language":"zh","context":"answered","caller":{"id":"","claims":{}},"startedAt":1798375118193,"taskTimeoutMs":600000}', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', NULL, 0, 1, NULL, false, 0, NULL, 6, 1798375118193, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'suspended', true, '{"runId":"answered","executionId":"c4f23fed-fce0-416d-b512-481b9ab2b946","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":""},"state":"suspended","startedAt":1798375118193,"retries":0,"waiting":[{"key":"approval","step":"approve","expiresAt":1798461518319,"prompt":"Go on?"}],"waitingCount":1,"wakesAt":1798461518319}', 'answered
c4f23fed-fce0-416d-b512-481b9ab2b946
flow
flow
');
INSERT INTO a2at.runs VALUES ('d638919c-ef4f-4c10-b1fb-a19737d6076a', 'cancelled', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"d638919c-ef4f-4c10-b1fb-a19737d6076a","runId":"cancelled","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow cancelled","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow cancelled"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"","language":"zh","context":"cancelled","caller":{"id":"","claims":{}},"startedAt":1798375118317,"taskTimeoutMs":600000}', '{"error":"The run was cancelled","errorCode":"workflow.cancelled"}', NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', NULL, 0, 2, NULL, false, 0, NULL, 7, 1798375118317, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'running', false, '{"runId":"cancelled","executionId":"d638919c-ef4f-4c10-b1fb-a19737d6076a","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":""},"state":"running","startedAt":1798375118317,"retries":0,"waiting":[],"waitingCount":0}', 'cancelled
d638919c-ef4f-4c10-b1fb-a19737d6076a
flow
flow
');
INSERT INTO a2at.runs VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 'branches', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"8688f632-384e-4ece-ab98-f822fde09062","runId":"branches","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"done","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"done"}],"next":[{"step":"slow one","condition":"yes"},{"step":"skipped","condition":"no"}],"layer":0},{"name":"slow one","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow one"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"skipped","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"skipped"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"any","type":"AnySuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"bad"},{"agent":"Peer","skill":"skill","description":"slow winner"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"last","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"last"}],"next":[{"step":"merge","condition":""}],"layer":0},{"name":"merge","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"merge"}],"next":[],"layer":0,"contextFrom":["done","last"]}]},"rules":2,"runtimeIntent":"","language":"zh","context":"branches","caller":{"id":"","claims":{}},"startedAt":1798375117917,"taskTimeoutMs":600000}', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', NULL, 0, 6, NULL, false, 0, NULL, 3, 1798375117917, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'running', false, '{"runId":"branches","executionId":"8688f632-384e-4ece-ab98-f822fde09062","workflow":{"id":"flow","name":"Flow"},"intent":"","caller":{"id":""},"state":"running","startedAt":1798375117917,"retries":0,"waiting":[],"waitingCount":0}', 'branches
8688f632-384e-4ece-ab98-f822fde09062
flow
flow
');
INSERT INTO a2at.runs VALUES ('d62c2cf1-8cfd-4cef-ac57-0360b3ac4346', '29135ad8-6166-5630-8baf-b8d20e83776b', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', 'c486e926-607a-4b69-83e7-c050f732d151', '{"executionId":"d62c2cf1-8cfd-4cef-ac57-0360b3ac4346","runId":"29135ad8-6166-5630-8baf-b8d20e83776b","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow bound","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow bound"}],"next":[{"step":"after bound","condition":""}],"layer":0},{"name":"after bound","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"after bound"}],"next":[],"layer":0}]},"rules":2,"runtimeIntent":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"slow bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"slow bound\"}],\"next\":[\"after bound\"]},{\"name\":\"after bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"after bound\"}],\"next\":[]}]}","language":"zh","caller":{"id":"","claims":{}},"taskId":"c486e926-607a-4b69-83e7-c050f732d151","taskDeadline":1798378718408,"startedAt":1798375118417,"taskTimeoutMs":600000}', NULL, NULL, '{"messageId":"b9dc8be9-64cc-439b-9259-c411ea552118","name":"flow","ordinal":0}', '861a7004-79d7-42a5-96e3-623816972347', NULL, 0, 2, NULL, false, 0, NULL, 8, 1798375118417, '9CIjCkpxTc2UwsIZss9zvwUFtSh9Jvu_fG2VKD9Zcjk', 'running', false, '{"runId":"29135ad8-6166-5630-8baf-b8d20e83776b","executionId":"d62c2cf1-8cfd-4cef-ac57-0360b3ac4346","workflow":{"id":"flow","name":"Flow"},"intent":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"slow bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"slow bound\"}],\"next\":[\"after bound\"]},{\"name\":\"after bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"after bound\"}],\"next\":[]}]}","caller":{"id":""},"taskId":"c486e926-607a-4b69-83e7-c050f732d151","state":"running","startedAt":1798375118417,"retries":0,"waiting":[],"waitingCount":0}', '29135ad8-6166-5630-8baf-b8d20e83776b
d62c2cf1-8cfd-4cef-ac57-0360b3ac4346
c486e926-607a-4b69-83e7-c050f732d151
flow
flow
{"id":"flow","name":"flow","steps":[{"name":"slow bound","subtasks":[{"agent":"peer","skill":"skill","description":"slow bound"}],"next":["after bound"]},{"name":"after bound","subtasks":[{"agent":"peer","skill":"skill","description":"after bound"}],"next":[]}]}');
INSERT INTO a2at.task_counts VALUES ('nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 2, 27488, 1);
INSERT INTO a2at.task_counts VALUES ('nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 3, 27411, 1);
INSERT INTO a2at.task_counts VALUES ('nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 2, 27411, -1);
INSERT INTO a2at.task_counts VALUES ('nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 6, 27490, 1);
INSERT INTO a2at.task_counts VALUES ('nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 2, 27490, 1);
INSERT INTO a2at.task_events VALUES ('f42e430c-fb33-4895-9b3e-282c73426827', 0, '{"task":{"id":"f42e430c-fb33-4895-9b3e-282c73426827","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","status":{"state":"TASK_STATE_WORKING","timestamp":"2026-12-27T12:38:37.321Z"},"history":[{"messageId":"17233ddc-3d9a-4719-ac85-844411aed9e2","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","taskId":"f42e430c-fb33-4895-9b3e-282c73426827","role":"ROLE_USER","parts":[{"text":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"earlier\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"earlier\"}],\"next\":[]}]}"}]}]}}', '2026-12-27 12:38:37.336607+00', true, NULL, false);
INSERT INTO a2at.task_events VALUES ('f42e430c-fb33-4895-9b3e-282c73426827', 1, '{"statusUpdate":{"taskId":"f42e430c-fb33-4895-9b3e-282c73426827","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","status":{"state":"TASK_STATE_WORKING","message":{"messageId":"73f5df8e-e122-4b84-9128-920f5c3a5de9","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","taskId":"f42e430c-fb33-4895-9b3e-282c73426827","role":"ROLE_AGENT","parts":[{"text":"earlier: running"}],"metadata":{"step":"earlier","state":"running"}},"timestamp":"2026-12-27T12:38:37.426Z"}}}', '2026-12-27 12:38:37.487001+00', false, NULL, true);
INSERT INTO a2at.task_events VALUES ('f42e430c-fb33-4895-9b3e-282c73426827', 2, '{"statusUpdate":{"taskId":"f42e430c-fb33-4895-9b3e-282c73426827","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","status":{"state":"TASK_STATE_WORKING","message":{"messageId":"f5b821d3-456d-4764-b23c-2174c406da87","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","taskId":"f42e430c-fb33-4895-9b3e-282c73426827","role":"ROLE_AGENT","parts":[{"text":"earlier: success"}],"metadata":{"step":"earlier","state":"success"}},"timestamp":"2026-12-27T12:38:37.734Z"}}}', '2026-12-27 12:38:37.792248+00', false, NULL, true);
INSERT INTO a2at.task_events VALUES ('f42e430c-fb33-4895-9b3e-282c73426827', 3, '{"artifactUpdate":{"taskId":"f42e430c-fb33-4895-9b3e-282c73426827","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","artifact":{"artifactId":"85454e97-670e-47e3-9883-7a5fcac5fb98","parts":[{"data":{"earlier":{"earlier":["earlier answered"]}}}]},"lastChunk":true}}', '2026-12-27 12:38:37.792248+00', false, 0, false);
INSERT INTO a2at.task_events VALUES ('f42e430c-fb33-4895-9b3e-282c73426827', 4, '{"statusUpdate":{"taskId":"f42e430c-fb33-4895-9b3e-282c73426827","contextId":"bb0f78ff-553f-439c-8d1e-d46a165336b8","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-27T12:38:37.749Z"}}}', '2026-12-27 12:38:37.792248+00', false, NULL, false);
INSERT INTO a2at.task_events VALUES ('e1142532-a6a2-473f-836f-d1a4a9432aee', 0, '{"task":{"id":"e1142532-a6a2-473f-836f-d1a4a9432aee","contextId":"7ac60fe0-1125-498b-9428-1729664c3fe3","status":{"state":"TASK_STATE_WORKING","timestamp":"2026-12-27T12:38:38.356Z"},"history":[{"messageId":"question","contextId":"7ac60fe0-1125-498b-9428-1729664c3fe3","taskId":"e1142532-a6a2-473f-836f-d1a4a9432aee","role":"ROLE_USER","parts":[{"text":"ask"}]}]}}', '2026-12-27 12:38:38.357688+00', true, NULL, false);
INSERT INTO a2at.task_events VALUES ('e1142532-a6a2-473f-836f-d1a4a9432aee', 1, '{"statusUpdate":{"taskId":"e1142532-a6a2-473f-836f-d1a4a9432aee","contextId":"7ac60fe0-1125-498b-9428-1729664c3fe3","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"51265c4e-4699-488f-a92a-e28407392e94","contextId":"7ac60fe0-1125-498b-9428-1729664c3fe3","taskId":"e1142532-a6a2-473f-836f-d1a4a9432aee","role":"ROLE_AGENT","parts":[{"text":"Which workflow?"}]},"timestamp":"2026-12-27T12:38:38.369Z"}}}', '2026-12-27 12:38:38.370577+00', true, NULL, false);
INSERT INTO a2at.task_events VALUES ('c486e926-607a-4b69-83e7-c050f732d151', 0, '{"task":{"id":"c486e926-607a-4b69-83e7-c050f732d151","contextId":"2fe4007e-17cd-436d-8900-4649c7860ab4","status":{"state":"TASK_STATE_WORKING","timestamp":"2026-12-27T12:38:38.400Z"},"history":[{"messageId":"b9dc8be9-64cc-439b-9259-c411ea552118","contextId":"2fe4007e-17cd-436d-8900-4649c7860ab4","taskId":"c486e926-607a-4b69-83e7-c050f732d151","role":"ROLE_USER","parts":[{"text":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"slow bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"slow bound\"}],\"next\":[\"after bound\"]},{\"name\":\"after bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"after bound\"}],\"next\":[]}]}"}]}]}}', '2026-12-27 12:38:38.404311+00', true, NULL, false);
INSERT INTO a2at.task_events VALUES ('c486e926-607a-4b69-83e7-c050f732d151', 1, '{"statusUpdate":{"taskId":"c486e926-607a-4b69-83e7-c050f732d151","contextId":"2fe4007e-17cd-436d-8900-4649c7860ab4","status":{"state":"TASK_STATE_WORKING","message":{"messageId":"a504831d-eaf1-4c57-9677-47181bce726f","contextId":"2fe4007e-17cd-436d-8900-4649c7860ab4","taskId":"c486e926-607a-4b69-83e7-c050f732d151","role":"ROLE_AGENT","parts":[{"text":"slow bound: running"}],"metadata":{"step":"slow bound","state":"running"}},"timestamp":"2026-12-27T12:38:38.440Z"}}}', '2026-12-27 12:38:38.449657+00', false, NULL, true);
INSERT INTO a2at.task_messages VALUES ('Host', '4U-FJqCsuXReKJ0hN-vzGgkGtMR0aniUwzwB6aVv4Wg', 'f42e430c-fb33-4895-9b3e-282c73426827');
INSERT INTO a2at.task_messages VALUES ('Host', '0RrbRZG7tM5QBV-aLo78JzOX3Qw2-Sh_set85j_bKhQ', 'e1142532-a6a2-473f-836f-d1a4a9432aee');
INSERT INTO a2at.task_messages VALUES ('Host', 'JPyMBPYv8X-yr6CD3z9e9rTmYfJPWbzeX51ZMLiTdKA', 'c486e926-607a-4b69-83e7-c050f732d151');
INSERT INTO a2at.tasks VALUES ('f42e430c-fb33-4895-9b3e-282c73426827', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 'bb0f78ff-553f-439c-8d1e-d46a165336b8', 3, '2026-12-27 12:38:37.749+00', 4, 1, NULL, NULL, false, NULL, NULL, 0, 0, NULL, true, '-infinity');
INSERT INTO a2at.tasks VALUES ('e1142532-a6a2-473f-836f-d1a4a9432aee', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', '7ac60fe0-1125-498b-9428-1729664c3fe3', 6, '2026-12-27 12:38:38.369+00', 1, 1, NULL, NULL, false, NULL, NULL, 0, 1, NULL, false, '-infinity');
INSERT INTO a2at.tasks VALUES ('c486e926-607a-4b69-83e7-c050f732d151', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', '2fe4007e-17cd-436d-8900-4649c7860ab4', 2, '2026-12-27 12:38:38.44+00', 1, 1, '861a7004-79d7-42a5-96e3-623816972347', '{"caller":{"id":"","claims":{}},"deadlineAt":1798378718408,"extras":{"metadata":{},"acceptedOutputModes":[]}}', false, NULL, NULL, 0, 1, NULL, false, '-infinity');
INSERT INTO a2at_dbos.application_versions VALUES ('4fe576ef-bda2-4c78-a9f9-dfbebd619146', 'format-1', 1798375116612, 1798375116612, 'nestjs-a2at');
INSERT INTO a2at_dbos.dbos_migrations VALUES (123);
INSERT INTO a2at_dbos.operation_outputs VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', 0, 'facts', '{"at":1798375116974,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"finished"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"finished"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375116803, 1798375116975, 'a2at-json', 'nestjs-a2at', 1798375116984);
INSERT INTO a2at_dbos.operation_outputs VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', 1, 'facts', '{"at":1798375117089,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"77f6a4b0-1b30-42af-9541-eb08ca6e1f0a"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"77f6a4b0-1b30-42af-9541-eb08ca6e1f0a"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"finished answered","remoteTaskId":"77f6a4b0-1b30-42af-9541-eb08ca6e1f0a"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"77f6a4b0-1b30-42af-9541-eb08ca6e1f0a"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"77f6a4b0-1b30-42af-9541-eb08ca6e1f0a","rounds":[]}}]}', NULL, NULL, 1798375116974, 1798375117090, 'a2at-json', 'nestjs-a2at', 1798375117091);
INSERT INTO a2at_dbos.operation_outputs VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', 2, 'facts', '{"at":1798375117120,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"finished answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"finished answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"77f6a4b0-1b30-42af-9541-eb08ca6e1f0a"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["finished answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"finished answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798375117089, 1798375117121, 'a2at-json', 'nestjs-a2at', 1798375117122);
INSERT INTO a2at_dbos.operation_outputs VALUES ('cebd2f6d-f087-4a35-ad57-4497e9f01571', 0, 'facts', '{"at":1798375117501,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"earlier"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"earlier"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375117412, 1798375117502, 'a2at-json', 'nestjs-a2at', 1798375117502);
INSERT INTO a2at_dbos.operation_outputs VALUES ('cebd2f6d-f087-4a35-ad57-4497e9f01571', 1, 'facts', '{"at":1798375117541,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"f830f796-efa3-48cd-a6f7-86744e027d04"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"f830f796-efa3-48cd-a6f7-86744e027d04"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"earlier answered","remoteTaskId":"f830f796-efa3-48cd-a6f7-86744e027d04"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"f830f796-efa3-48cd-a6f7-86744e027d04"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"f830f796-efa3-48cd-a6f7-86744e027d04","rounds":[]}}]}', NULL, NULL, 1798375117460, 1798375117541, 'a2at-json', 'nestjs-a2at', 1798375117542);
INSERT INTO a2at_dbos.operation_outputs VALUES ('cebd2f6d-f087-4a35-ad57-4497e9f01571', 2, 'facts', '{"at":1798375117621,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"earlier answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"earlier answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"f830f796-efa3-48cd-a6f7-86744e027d04"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["earlier answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"earlier answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798375117541, 1798375117621, 'a2at-json', 'nestjs-a2at', 1798375117622);
INSERT INTO a2at_dbos.operation_outputs VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 0, 'facts', '{"at":1798375117983,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"done"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"bad"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"agent","job":"s3/t1","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow winner"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"done"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},{"kind":"checkpoint","job":"s3/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"bad"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},{"kind":"checkpoint","job":"s3/t1","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow winner"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375117936, 1798375117983, 'a2at-json', 'nestjs-a2at', 1798375117984);
INSERT INTO a2at_dbos.operation_outputs VALUES ('00a09bac-362a-4c10-bca5-2ac8192f5695', 1, 'facts', '{"at":1798375118665,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"bb10b94e-4830-4a25-9de7-0a077034e531"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"bb10b94e-4830-4a25-9de7-0a077034e531"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"settled answered","remoteTaskId":"bb10b94e-4830-4a25-9de7-0a077034e531"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"bb10b94e-4830-4a25-9de7-0a077034e531"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"bb10b94e-4830-4a25-9de7-0a077034e531","rounds":[]}}]}', NULL, NULL, 1798375118636, 1798375118665, 'a2at-json', 'nestjs-a2at', 1798375118666);
INSERT INTO a2at_dbos.operation_outputs VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 1, 'facts', '{"at":1798375118069,"facts":[{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"a9e0fc37-7f23-4c37-ab15-a19d157b41f7"}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"a9e0fc37-7f23-4c37-ab15-a19d157b41f7"}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_FAILED","isFinal":true,"metadata":{},"text":"It failed","remoteTaskId":"a9e0fc37-7f23-4c37-ab15-a19d157b41f7"}},{"kind":"checkpoint","job":"s3/t0","checkpoint":{"format":1,"sending":false,"taskId":"a9e0fc37-7f23-4c37-ab15-a19d157b41f7","rounds":[]}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"71827ee0-1c2e-46d0-9c2c-89f94ee05d2f"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"71827ee0-1c2e-46d0-9c2c-89f94ee05d2f"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"done answered","remoteTaskId":"71827ee0-1c2e-46d0-9c2c-89f94ee05d2f"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"71827ee0-1c2e-46d0-9c2c-89f94ee05d2f"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"71827ee0-1c2e-46d0-9c2c-89f94ee05d2f","rounds":[]}}]}', NULL, NULL, 1798375117961, 1798375118069, 'a2at-json', 'nestjs-a2at', 1798375118070);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2978b77d-baf4-4c4d-ab23-f5e2cd8059c9', 0, 'facts', '{"at":1798375118070,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow haggle"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow haggle"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375118016, 1798375118071, 'a2at-json', 'nestjs-a2at', 1798375118071);
INSERT INTO a2at_dbos.operation_outputs VALUES ('9017657b-45bb-46d9-8612-84c13f87005f', 0, 'facts', '{"at":1798375118188,"facts":[{"kind":"suspended","job":"s0/t0","request":{"key":"approval","prompt":"Go on?","timeoutMs":86400000}}]}', NULL, NULL, 1798375118125, 1798375118188, 'a2at-json', 'nestjs-a2at', 1798375118191);
INSERT INTO a2at_dbos.operation_outputs VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 3, 'facts', '{"at":1798375118176,"facts":[{"kind":"route","job":"s0/e0","outcome":{"allowed":true,"reason":""}},{"kind":"route","job":"s0/e1","outcome":{"allowed":false,"reason":""}}]}', NULL, NULL, 1798375118104, 1798375118176, 'a2at-json', 'nestjs-a2at', 1798375118190);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2978b77d-baf4-4c4d-ab23-f5e2cd8059c9', 3, 'facts', '{"at":1798375118341,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"8f86fabf-64dc-436b-805d-c1d41db9f633"}},{"kind":"packed","job":"s0/t0","from":6,"fact":{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"8f86fabf-64dc-436b-805d-c1d41db9f633","rounds":[{"$":5}]}},"values":[]}]}', NULL, NULL, 1798375118228, 1798375118341, 'a2at-json', 'nestjs-a2at', 1798375118343);
INSERT INTO a2at_dbos.operation_outputs VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 5, 'facts', '{"at":1798375118342,"facts":[{"kind":"agent","job":"s1/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"872f699a-f801-4209-8717-39b49ed2958c"}},{"kind":"agent","job":"s1/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"872f699a-f801-4209-8717-39b49ed2958c"}},{"kind":"checkpoint","job":"s1/t0","checkpoint":{"format":1,"sending":false,"taskId":"872f699a-f801-4209-8717-39b49ed2958c","rounds":[]}}]}', NULL, NULL, 1798375118260, 1798375118342, 'a2at-json', 'nestjs-a2at', 1798375118346);
INSERT INTO a2at_dbos.operation_outputs VALUES ('00a09bac-362a-4c10-bca5-2ac8192f5695', 2, 'facts', '{"at":1798375118674,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"settled answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"settled answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"bb10b94e-4830-4a25-9de7-0a077034e531"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["settled answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"settled answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798375118665, 1798375118674, 'a2at-json', 'nestjs-a2at', 1798375118676);
INSERT INTO a2at_dbos.operation_outputs VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 2, 'facts', '{"at":1798375118105,"facts":[{"kind":"agent","job":"s3/t1","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"019b661b-d669-401c-b676-08cd3447a9ef"}},{"kind":"agent","job":"s3/t1","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"019b661b-d669-401c-b676-08cd3447a9ef"}},{"kind":"checkpoint","job":"s3/t1","checkpoint":{"format":1,"sending":false,"taskId":"019b661b-d669-401c-b676-08cd3447a9ef","rounds":[]}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_response","response":"","receivedMessages":[{"message":{"parts":[{"text":"It failed"}],"metadata":{},"extensions":[]},"taskMetadata":{},"artifacts":[]}],"remoteTaskId":"a9e0fc37-7f23-4c37-ab15-a19d157b41f7"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"done answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"done answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"71827ee0-1c2e-46d0-9c2c-89f94ee05d2f"}},{"kind":"task","job":"s3/t0","outcome":{"success":false,"outputs":[],"receivedMessages":[{"message":{"parts":[{"text":"It failed"}],"metadata":{},"extensions":[]},"taskMetadata":{},"artifacts":[]}],"error":"It failed","errorCode":"a2a.task_failed","errorDetails":{}}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["done answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"done answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798375118068, 1798375118105, 'a2at-json', 'nestjs-a2at', 1798375118109);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2978b77d-baf4-4c4d-ab23-f5e2cd8059c9', 1, 'facts', '{"at":1798375118152,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"8f86fabf-64dc-436b-805d-c1d41db9f633"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"8f86fabf-64dc-436b-805d-c1d41db9f633"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_INPUT_REQUIRED","isFinal":false,"metadata":{},"text":"Which port?","remoteTaskId":"8f86fabf-64dc-436b-805d-c1d41db9f633"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"8f86fabf-64dc-436b-805d-c1d41db9f633","rounds":[]}}]}', NULL, NULL, 1798375118028, 1798375118152, 'a2at-json', 'nestjs-a2at', 1798375118157);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2978b77d-baf4-4c4d-ab23-f5e2cd8059c9', 2, 'facts', '{"at":1798375118233,"facts":[{"kind":"packed","job":"s0/t0","from":0,"fact":{"kind":"agent","job":"s0/t0","event":{"$":1}},"values":[{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Which port?","templateUri":"Negotiation-T/information-negotiation/propose/v1","negotiationContext":{"id":"345b731d-85bd-5c6b-abbf-d90dcf671390","round":1,"maxRounds":5,"performative":"PROPOSE"}},{"agent":"Peer","type":"negotiation_request","exchange":1,"request":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"$":0},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"remoteTaskId":"8f86fabf-64dc-436b-805d-c1d41db9f633"}]},{"kind":"packed","job":"s0/t0","from":2,"fact":{"kind":"agent","job":"s0/t0","event":{"$":3}},"values":[{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"345b731d-85bd-5c6b-abbf-d90dcf671390","round":1,"maxRounds":5,"performative":"ACCEPT"}},{"agent":"Peer","type":"negotiation_resolved","exchange":1,"reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"$":2},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},"remoteTaskId":"8f86fabf-64dc-436b-805d-c1d41db9f633"}]},{"kind":"packed","job":"s0/t0","from":4,"fact":{"$":4},"values":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"Agreed"}],"metadata":{"$":2},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"remoteTaskId":"8f86fabf-64dc-436b-805d-c1d41db9f633"}}]},{"kind":"packed","job":"s0/t0","from":5,"fact":{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"taskId":"8f86fabf-64dc-436b-805d-c1d41db9f633","rounds":[{"$":5}]}},"values":[{"context":{"id":"345b731d-85bd-5c6b-abbf-d90dcf671390","round":1,"maxRounds":5,"performative":"PROPOSE"},"received":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"$":0},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"taskId":"8f86fabf-64dc-436b-805d-c1d41db9f633","reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"$":2},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}}]}]}', NULL, NULL, 1798375118152, 1798375118234, 'a2at-json', 'nestjs-a2at', 1798375118243);
INSERT INTO a2at_dbos.operation_outputs VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 4, 'facts', '{"at":1798375118260,"facts":[{"kind":"agent","job":"s1/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow one"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s1/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow one"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375118176, 1798375118260, 'a2at-json', 'nestjs-a2at', 1798375118275);
INSERT INTO a2at_dbos.operation_outputs VALUES ('c4f23fed-fce0-416d-b512-481b9ab2b946', 0, 'facts', '{"at":1798375118319,"facts":[{"kind":"suspended","job":"s0/t0","request":{"key":"approval","prompt":"Go on?","timeoutMs":86400000}}]}', NULL, NULL, 1798375118276, 1798375118320, 'a2at-json', 'nestjs-a2at', 1798375118320);
INSERT INTO a2at_dbos.operation_outputs VALUES ('d638919c-ef4f-4c10-b1fb-a19737d6076a', 0, 'facts', '{"at":1798375118346,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow cancelled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow cancelled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375118332, 1798375118346, 'a2at-json', 'nestjs-a2at', 1798375118347);
INSERT INTO a2at_dbos.operation_outputs VALUES ('d638919c-ef4f-4c10-b1fb-a19737d6076a', 1, 'facts', '{"at":1798375118371,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"894168ca-bad2-41fd-acb9-289f3d3f8f0e"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"894168ca-bad2-41fd-acb9-289f3d3f8f0e"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"894168ca-bad2-41fd-acb9-289f3d3f8f0e","rounds":[]}}]}', NULL, NULL, 1798375118335, 1798375118371, 'a2at-json', 'nestjs-a2at', 1798375118380);
INSERT INTO a2at_dbos.operation_outputs VALUES ('d62c2cf1-8cfd-4cef-ac57-0360b3ac4346', 0, 'facts', '{"at":1798375118456,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow bound"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow bound"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375118429, 1798375118457, 'a2at-json', 'nestjs-a2at', 1798375118457);
INSERT INTO a2at_dbos.operation_outputs VALUES ('d62c2cf1-8cfd-4cef-ac57-0360b3ac4346', 1, 'facts', '{"at":1798375118472,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"d8868ba5-c5e9-44c8-a355-f434385c172b"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"d8868ba5-c5e9-44c8-a355-f434385c172b"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"d8868ba5-c5e9-44c8-a355-f434385c172b","rounds":[]}}]}', NULL, NULL, 1798375118442, 1798375118472, 'a2at-json', 'nestjs-a2at', 1798375118479);
INSERT INTO a2at_dbos.operation_outputs VALUES ('00a09bac-362a-4c10-bca5-2ac8192f5695', 0, 'facts', '{"at":1798375118648,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"settled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"settled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375118632, 1798375118648, 'a2at-json', 'nestjs-a2at', 1798375118649);
INSERT INTO a2at_dbos.operation_outputs VALUES ('30fbecd6-be58-44d3-a664-12f2f0703fdd', 0, 'facts', '{"at":1798375118710,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow unrecorded"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow unrecorded"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798375118703, 1798375118710, 'a2at-json', 'nestjs-a2at', 1798375118711);
INSERT INTO a2at_dbos.workflow_input VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', '["cda5f0a3-3bb7-4c97-9948-e9b6381933e8"]', 1798375116774);
INSERT INTO a2at_dbos.workflow_input VALUES ('cebd2f6d-f087-4a35-ad57-4497e9f01571', '["cebd2f6d-f087-4a35-ad57-4497e9f01571"]', 1798375117377);
INSERT INTO a2at_dbos.workflow_input VALUES ('8688f632-384e-4ece-ab98-f822fde09062', '["8688f632-384e-4ece-ab98-f822fde09062"]', 1798375117928);
INSERT INTO a2at_dbos.workflow_input VALUES ('2978b77d-baf4-4c4d-ab23-f5e2cd8059c9', '["2978b77d-baf4-4c4d-ab23-f5e2cd8059c9"]', 1798375117993);
INSERT INTO a2at_dbos.workflow_input VALUES ('9017657b-45bb-46d9-8612-84c13f87005f', '["9017657b-45bb-46d9-8612-84c13f87005f"]', 1798375118080);
INSERT INTO a2at_dbos.workflow_input VALUES ('c4f23fed-fce0-416d-b512-481b9ab2b946', '["c4f23fed-fce0-416d-b512-481b9ab2b946"]', 1798375118221);
INSERT INTO a2at_dbos.workflow_input VALUES ('d638919c-ef4f-4c10-b1fb-a19737d6076a', '["d638919c-ef4f-4c10-b1fb-a19737d6076a"]', 1798375118323);
INSERT INTO a2at_dbos.workflow_input VALUES ('d62c2cf1-8cfd-4cef-ac57-0360b3ac4346', '["d62c2cf1-8cfd-4cef-ac57-0360b3ac4346"]', 1798375118423);
INSERT INTO a2at_dbos.workflow_input VALUES ('00a09bac-362a-4c10-bca5-2ac8192f5695', '["00a09bac-362a-4c10-bca5-2ac8192f5695"]', 1798375118628);
INSERT INTO a2at_dbos.workflow_input VALUES ('30fbecd6-be58-44d3-a664-12f2f0703fdd', '["30fbecd6-be58-44d3-a664-12f2f0703fdd"]', 1798375118701);
INSERT INTO a2at_dbos.workflow_output VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', 'null', NULL, 1798375117157);
INSERT INTO a2at_dbos.workflow_output VALUES ('cebd2f6d-f087-4a35-ad57-4497e9f01571', 'null', NULL, 1798375117750);
INSERT INTO a2at_dbos.workflow_output VALUES ('00a09bac-362a-4c10-bca5-2ac8192f5695', 'null', NULL, 1798375118696);
INSERT INTO a2at_dbos.workflow_status VALUES ('cda5f0a3-3bb7-4c97-9948-e9b6381933e8', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375116774, 1798375117157, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798375117157, NULL, NULL, NULL, false, 'nestjs-a2at', '3d62ac02-297c-43ba-bfc5-82dbbe9f711c');
INSERT INTO a2at_dbos.workflow_status VALUES ('cebd2f6d-f087-4a35-ad57-4497e9f01571', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375117377, 1798375117750, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798375117750, NULL, NULL, NULL, false, 'nestjs-a2at', '00f55245-bc08-483f-8452-7212f25cb7d0');
INSERT INTO a2at_dbos.workflow_status VALUES ('8688f632-384e-4ece-ab98-f822fde09062', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375117928, 1798375117928, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'ea033ffd-a747-446c-974e-3d5f3d3c89c7', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', 'ea033ffd-a747-446c-974e-3d5f3d3c89c7');
INSERT INTO a2at_dbos.workflow_status VALUES ('2978b77d-baf4-4c4d-ab23-f5e2cd8059c9', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375117993, 1798375117993, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '3b2ccb39-f286-462a-a883-948e01f331e9', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '3b2ccb39-f286-462a-a883-948e01f331e9');
INSERT INTO a2at_dbos.workflow_status VALUES ('9017657b-45bb-46d9-8612-84c13f87005f', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375118080, 1798375118080, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '0410a7f0-a777-4f8a-a64b-a1602e2ccad0', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '0410a7f0-a777-4f8a-a64b-a1602e2ccad0');
INSERT INTO a2at_dbos.workflow_status VALUES ('c4f23fed-fce0-416d-b512-481b9ab2b946', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375118221, 1798375118221, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'd8fac7fc-e858-4ab5-8416-5f57e2f0664c', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', 'd8fac7fc-e858-4ab5-8416-5f57e2f0664c');
INSERT INTO a2at_dbos.workflow_status VALUES ('d638919c-ef4f-4c10-b1fb-a19737d6076a', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375118323, 1798375118323, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '7f1d05d6-12bd-49d4-9dea-ec602897b54c', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '7f1d05d6-12bd-49d4-9dea-ec602897b54c');
INSERT INTO a2at_dbos.workflow_status VALUES ('d62c2cf1-8cfd-4cef-ac57-0360b3ac4346', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375118423, 1798375118423, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '4d71e8bb-ad18-44c8-b1a5-6e08164a668b', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '4d71e8bb-ad18-44c8-b1a5-6e08164a668b');
INSERT INTO a2at_dbos.workflow_status VALUES ('00a09bac-362a-4c10-bca5-2ac8192f5695', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375118628, 1798375118696, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798375118696, NULL, NULL, NULL, false, 'nestjs-a2at', '812a2bd6-d94e-492d-a973-82d87ff7f902');
INSERT INTO a2at_dbos.workflow_status VALUES ('30fbecd6-be58-44d3-a664-12f2f0703fdd', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, '861a7004-79d7-42a5-96e3-623816972347', 1798375118701, 1798375118701, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '299d56ff-aa03-4c85-9995-7cf1e9c22a26', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '299d56ff-aa03-4c85-9995-7cf1e9c22a26');
SELECT pg_catalog.setval('a2at.agent_slots_place_seq', 1, false);
SELECT pg_catalog.setval('a2at.report_events_position_seq', 1, true);
SELECT pg_catalog.setval('a2at.runs_sequence_seq', 10, true);
SELECT pg_catalog.setval('a2at.subscription_events_position_seq', 1, false);
ALTER TABLE ONLY a2at.agent_slots
    ADD CONSTRAINT agent_slots_pkey PRIMARY KEY (holder);
ALTER TABLE ONLY a2at.app
    ADD CONSTRAINT app_pkey PRIMARY KEY (name);
ALTER TABLE ONLY a2at.dispatch_claims
    ADD CONSTRAINT dispatch_claims_pkey PRIMARY KEY (execution_id);
ALTER TABLE ONLY a2at.due_pushes
    ADD CONSTRAINT due_pushes_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY a2at.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (feature, step);
ALTER TABLE ONLY a2at.negotiations
    ADD CONSTRAINT negotiations_pkey PRIMARY KEY (key);
ALTER TABLE ONLY a2at.push_configs
    ADD CONSTRAINT push_configs_pkey PRIMARY KEY (task_id, id);
ALTER TABLE ONLY a2at.replica_versions
    ADD CONSTRAINT replica_versions_pkey PRIMARY KEY (replica, version);
ALTER TABLE ONLY a2at.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY a2at.report_events
    ADD CONSTRAINT report_events_pkey PRIMARY KEY (execution_id, seq);
ALTER TABLE ONLY a2at.report_events
    ADD CONSTRAINT report_events_position_key UNIQUE ("position");
ALTER TABLE ONLY a2at.run_answers
    ADD CONSTRAINT run_answers_pkey PRIMARY KEY (execution_id, job);
ALTER TABLE ONLY a2at.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (execution_id);
ALTER TABLE ONLY a2at.runs
    ADD CONSTRAINT runs_run_id_scope_key UNIQUE (run_id, scope);
ALTER TABLE ONLY a2at.subscription_events
    ADD CONSTRAINT subscription_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY a2at.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (name);
ALTER TABLE ONLY a2at.task_counts
    ADD CONSTRAINT task_counts_pkey PRIMARY KEY (scope, state, backend);
ALTER TABLE ONLY a2at.task_events
    ADD CONSTRAINT task_events_pkey PRIMARY KEY (task_id, seq);
ALTER TABLE ONLY a2at.task_messages
    ADD CONSTRAINT task_messages_pkey PRIMARY KEY (agent, key);
ALTER TABLE ONLY a2at.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY a2at_dbos.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY a2at_dbos.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY a2at_dbos.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY a2at_dbos.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY a2at_dbos.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY a2at_dbos.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY a2at_dbos.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY a2at_dbos.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY a2at_dbos.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY a2at_dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY a2at_dbos.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY a2at_dbos.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY a2at_dbos.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY a2at_dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY a2at_dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY a2at_dbos.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
CREATE INDEX agent_slots_by_run ON a2at.agent_slots USING btree (execution_id);
CREATE INDEX agent_slots_in_order ON a2at.agent_slots USING btree (agent, place);
CREATE INDEX dispatch_claims_age ON a2at.dispatch_claims USING btree (claimed_at);
CREATE INDEX negotiations_by_age ON a2at.negotiations USING btree (changed_at);
CREATE INDEX runs_by_task ON a2at.runs USING btree (task_id) WHERE (task_id IS NOT NULL);
CREATE INDEX runs_by_version ON a2at.runs USING btree (version) WHERE ((ended_at IS NULL) AND (version IS NOT NULL));
CREATE INDEX runs_ended ON a2at.runs USING btree (ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX runs_listed ON a2at.runs USING btree (started_at, sequence);
CREATE INDEX runs_listed_by_caller ON a2at.runs USING btree (scope, started_at, sequence);
CREATE INDEX runs_listed_by_state ON a2at.runs USING btree (state, started_at, sequence);
CREATE INDEX runs_listed_by_workflow ON a2at.runs USING btree (workflow, started_at, sequence);
CREATE INDEX runs_listed_waiting ON a2at.runs USING btree (started_at, sequence) WHERE waits;
CREATE INDEX runs_live ON a2at.runs USING btree (task_id) WHERE (ended_at IS NULL);
CREATE INDEX runs_owned ON a2at.runs USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX runs_parked ON a2at.runs USING btree (wake_at) WHERE (wake_at IS NOT NULL);
CREATE INDEX runs_unlisted ON a2at.runs USING btree (execution_id) WHERE (summary IS NULL);
CREATE INDEX subscription_events_name_position_idx ON a2at.subscription_events USING btree (name, "position");
CREATE INDEX task_events_loose ON a2at.task_events USING btree (stored_at) WHERE is_loose;
CREATE INDEX task_messages_by_task ON a2at.task_messages USING btree (task_id);
CREATE INDEX tasks_by_context ON a2at.tasks USING btree (scope, context_id);
CREATE INDEX tasks_by_scope ON a2at.tasks USING btree (scope, changed_at, id);
CREATE INDEX tasks_by_state ON a2at.tasks USING btree (scope, state, changed_at, id);
CREATE INDEX tasks_ended ON a2at.tasks USING btree (changed_at) WHERE (state = ANY (ARRAY[3, 4, 5, 7]));
CREATE INDEX tasks_ended_with_runs ON a2at.tasks USING btree (agent) WHERE ((resumption IS NOT NULL) AND (state = ANY (ARRAY[3, 4, 5, 7])));
CREATE INDEX tasks_parked ON a2at.tasks USING btree (agent, changed_at) WHERE (state = ANY (ARRAY[6, 8]));
CREATE INDEX tasks_running ON a2at.tasks USING btree (wake_at, agent) WHERE (state = ANY (ARRAY[1, 2]));
CREATE INDEX tasks_with_runs ON a2at.tasks USING btree (agent) WHERE (resumption IS NOT NULL);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON a2at_dbos.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON a2at_dbos.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON a2at_dbos.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON a2at_dbos.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_attributes ON a2at_dbos.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON a2at_dbos.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline ON a2at_dbos.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON a2at_dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON a2at_dbos.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON a2at_dbos.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON a2at_dbos.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_parent_workflow_id ON a2at_dbos.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON a2at_dbos.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON a2at_dbos.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON a2at_dbos.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON a2at_dbos.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON a2at_dbos.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_topic ON a2at_dbos.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON a2at_dbos.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON a2at_dbos.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON a2at_dbos.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON a2at_dbos.workflow_status USING btree (created_at);
CREATE TRIGGER count_deleted AFTER DELETE ON a2at.tasks REFERENCING OLD TABLE AS removed FOR EACH STATEMENT EXECUTE FUNCTION a2at.count_tasks();
CREATE TRIGGER count_inserted AFTER INSERT ON a2at.tasks REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION a2at.count_tasks();
CREATE TRIGGER count_updated AFTER UPDATE ON a2at.tasks REFERENCING OLD TABLE AS removed NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION a2at.count_tasks();
ALTER TABLE ONLY a2at.agent_slots
    ADD CONSTRAINT agent_slots_execution_id_fkey FOREIGN KEY (execution_id) REFERENCES a2at.runs(execution_id) ON DELETE CASCADE;
ALTER TABLE ONLY a2at.due_pushes
    ADD CONSTRAINT due_pushes_task_id_fkey FOREIGN KEY (task_id) REFERENCES a2at.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY a2at.push_configs
    ADD CONSTRAINT push_configs_task_id_fkey FOREIGN KEY (task_id) REFERENCES a2at.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY a2at.replica_versions
    ADD CONSTRAINT replica_versions_replica_fkey FOREIGN KEY (replica) REFERENCES a2at.replicas(id) ON DELETE CASCADE;
ALTER TABLE ONLY a2at.run_answers
    ADD CONSTRAINT run_answers_execution_id_fkey FOREIGN KEY (execution_id) REFERENCES a2at.runs(execution_id) ON DELETE CASCADE;
ALTER TABLE ONLY a2at.task_events
    ADD CONSTRAINT task_events_task_id_fkey FOREIGN KEY (task_id) REFERENCES a2at.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY a2at.task_messages
    ADD CONSTRAINT task_messages_task_id_fkey FOREIGN KEY (task_id) REFERENCES a2at.tasks(id) ON DELETE CASCADE;
ALTER TABLE ONLY a2at_dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES a2at_dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY a2at_dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES a2at_dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY a2at_dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES a2at_dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY a2at_dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES a2at_dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
