-- {"dumpedAt":1798220578263,"parkedTask":"5e5e0dbe-4835-40f9-a503-c7ada369acb3","boundTask":"42ef4e9d-5889-42e1-bb78-0f39c45dc70e","remoteTasks":[{"text":"slow winner","id":"23995dcf-f908-46f9-b3f2-b9760b3f1b11","contextId":"37f0d3f0-095c-508c-882c-763984c41cb1"},{"text":"slow haggle","id":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb","contextId":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6"},{"text":"slow cancelled","id":"ffaaeb87-c81d-46a5-9cf2-69f441feaebf","contextId":"e80b344a-37cf-5a30-b056-4f1fb47e1cf7"},{"text":"slow one","id":"00474e15-ade7-4c65-9958-51eb26916300","contextId":"2cc13e8c-8b04-50fa-b161-2a68b59d78f5"},{"text":"slow bound","id":"68ee537c-13b5-4b2a-ad1e-ced47f8ac276","contextId":"5b7f890f-df03-5546-b8c9-78bd0747ad56"},{"text":"slow unrecorded","id":"7ac5d803-fc1f-442e-bbe7-728eed6dbea5","contextId":"ce922692-a88a-545e-b1fa-73d17f4f25ce"}]}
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
CREATE TABLE a2at.replicas (
    id text NOT NULL,
    expires_at timestamp with time zone NOT NULL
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
    answer text
);
COMMENT ON COLUMN a2at.run_answers.answer IS 'Null if the wait expired first';
CREATE TABLE a2at.runs (
    execution_id text NOT NULL,
    run_id text,
    scope text NOT NULL,
    task_id text,
    spec text NOT NULL,
    cancellation text,
    adopt_after timestamp with time zone NOT NULL,
    claimed_from text,
    ended_at timestamp with time zone
);
COMMENT ON COLUMN a2at.runs.run_id IS 'Null once the run has expired and waits to be deleted';
CREATE TABLE a2at.task_events (
    task_id text NOT NULL,
    seq bigint NOT NULL,
    is_artifact boolean NOT NULL,
    event text NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL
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
    snapshot text NOT NULL,
    artifacts text DEFAULT '[]'::text NOT NULL,
    snapshot_seq bigint DEFAULT 0 NOT NULL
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
INSERT INTO a2at.migrations VALUES ('replicas', 1, 1, '2026-12-25 17:42:55.755144+00');
INSERT INTO a2at.migrations VALUES ('tasks', 1, 1, '2026-12-25 17:42:55.755144+00');
INSERT INTO a2at.migrations VALUES ('runs', 1, 1, '2026-12-25 17:42:55.755144+00');
INSERT INTO a2at.migrations VALUES ('reporting', 1, 1, '2026-12-25 17:42:55.755144+00');
INSERT INTO a2at.replicas VALUES ('a9451feb-7528-4616-95b3-ef0fd3b2c8fe', '2026-12-25 17:43:00.741298+00');
INSERT INTO a2at.runs VALUES ('57497dcc-53ff-49ba-a767-7a1adc2771ce', 'ended', '["",""]', NULL, '{"executionId":"57497dcc-53ff-49ba-a767-7a1adc2771ce","runId":"ended","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"finished","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"finished"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","caller":{"id":"","claims":{}},"startedAt":1798220577369,"taskTimeoutMs":600000}', NULL, '2026-12-25 17:43:00.373446+00', NULL, '2026-12-25 17:42:57.533716+00');
INSERT INTO a2at.runs VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 'branches', '["",""]', NULL, '{"executionId":"bc203022-9641-463e-a79d-df7efff4458a","runId":"branches","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"done","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"done"}],"next":[{"step":"slow one","condition":"yes"},{"step":"skipped","condition":"no"}],"layer":0},{"name":"slow one","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow one"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"skipped","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"skipped"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"any","type":"AnySuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"bad"},{"agent":"Peer","skill":"skill","description":"slow winner"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"last","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"last"}],"next":[{"step":"merge","condition":""}],"layer":0},{"name":"merge","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"merge"}],"next":[],"layer":0,"contextFrom":["done","last"]}]},"runtimeIntent":"","language":"zh","context":"branches","caller":{"id":"","claims":{}},"startedAt":1798220577536,"taskTimeoutMs":600000}', NULL, '2026-12-25 17:43:00.537977+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('b0530871-ccb3-467c-9bb7-134959a39820', 'negotiated', '["",""]', NULL, '{"executionId":"b0530871-ccb3-467c-9bb7-134959a39820","runId":"negotiated","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow haggle","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow haggle"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"negotiated","caller":{"id":"","claims":{}},"startedAt":1798220577556,"taskTimeoutMs":600000}', NULL, '2026-12-25 17:43:00.556571+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('b586486f-985e-4d5b-947b-f15b7185e55b', 'suspended', '["",""]', NULL, '{"executionId":"b586486f-985e-4d5b-947b-f15b7185e55b","runId":"suspended","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"approve","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"approve"}],"next":[{"step":"whoami","condition":""}],"layer":0},{"name":"whoami","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"whoami"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"suspended","caller":{"id":"","claims":{}},"startedAt":1798220577597,"taskTimeoutMs":600000}', NULL, '2026-12-25 17:43:00.598158+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('e26d2264-ed06-468d-9863-f91a906246d5', '8d1a30e7-a1b6-5773-9301-3bad22a1a521', '["",""]', '42ef4e9d-5889-42e1-bb78-0f39c45dc70e', '{"executionId":"e26d2264-ed06-468d-9863-f91a906246d5","runId":"8d1a30e7-a1b6-5773-9301-3bad22a1a521","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow bound","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow bound"}],"next":[{"step":"after bound","condition":""}],"layer":0},{"name":"after bound","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"after bound"}],"next":[],"layer":0}]},"runtimeIntent":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"slow bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"slow bound\"}],\"next\":[\"after bound\"]},{\"name\":\"after bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"after bound\"}],\"next\":[]}]}","language":"zh","caller":{"id":"","claims":{}},"taskId":"42ef4e9d-5889-42e1-bb78-0f39c45dc70e","startedAt":1798220577896,"taskTimeoutMs":600000}', NULL, '2026-12-25 17:43:00.897168+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('0ebc3622-ca38-4e10-a88d-5252f5c38835', 'settling', '["",""]', NULL, '{"executionId":"0ebc3622-ca38-4e10-a88d-5252f5c38835","runId":"settling","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"settled","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"settled"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","caller":{"id":"","claims":{}},"startedAt":1798220578026,"taskTimeoutMs":600000}', NULL, '2026-12-25 17:43:01.027243+00', NULL, '2026-12-25 17:42:58.118608+00');
INSERT INTO a2at.runs VALUES ('777c4317-7544-4f9e-aac0-66522df72bb7', 'unrecorded', '["",""]', NULL, '{"executionId":"777c4317-7544-4f9e-aac0-66522df72bb7","runId":"unrecorded","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow unrecorded","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow unrecorded"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"unrecorded","caller":{"id":"","claims":{}},"startedAt":1798220578128,"taskTimeoutMs":600000}', NULL, '2026-12-25 17:43:01.130216+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('59eb44fb-63f3-4b6d-a400-869065d156ad', 'cancelled', '["",""]', NULL, '{"executionId":"59eb44fb-63f3-4b6d-a400-869065d156ad","runId":"cancelled","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow cancelled","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow cancelled"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"cancelled","caller":{"id":"","claims":{}},"startedAt":1798220577685,"taskTimeoutMs":600000}', '{"error":"The run was cancelled","errorCode":"workflow.cancelled"}', '2026-12-25 17:43:00.685996+00', NULL, NULL);
INSERT INTO a2at.task_events VALUES ('5e5e0dbe-4835-40f9-a503-c7ada369acb3', 1, false, '{"statusUpdate":{"taskId":"5e5e0dbe-4835-40f9-a503-c7ada369acb3","contextId":"db485ccb-f190-4bc1-85d2-8670e845647d","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"d5c01e17-756d-4261-a6d3-ca3cf33501f6","contextId":"db485ccb-f190-4bc1-85d2-8670e845647d","taskId":"5e5e0dbe-4835-40f9-a503-c7ada369acb3","role":"ROLE_AGENT","parts":[{"text":"Which workflow?"}]},"timestamp":"2026-12-25T17:42:57.831Z"}}}', '2026-12-25 17:42:57.836618+00');
INSERT INTO a2at.task_events VALUES ('42ef4e9d-5889-42e1-bb78-0f39c45dc70e', 1, false, '{"statusUpdate":{"taskId":"42ef4e9d-5889-42e1-bb78-0f39c45dc70e","contextId":"a64292f2-c760-4233-ac68-097338279801","status":{"state":"TASK_STATE_WORKING","message":{"messageId":"5ef691d2-a0e0-491a-82a9-38a3509f0491","contextId":"a64292f2-c760-4233-ac68-097338279801","taskId":"42ef4e9d-5889-42e1-bb78-0f39c45dc70e","role":"ROLE_AGENT","parts":[{"text":"slow bound: running"}],"metadata":{"step":"slow bound","state":"running"}},"timestamp":"2026-12-25T17:42:57.905Z"}}}', '2026-12-25 17:42:57.907663+00');
INSERT INTO a2at.task_messages VALUES ('Host', 'duTNwowV0uU4FyF3EwzFPT6a9mAXCOsQeiMstSjIAc0', '5e5e0dbe-4835-40f9-a503-c7ada369acb3');
INSERT INTO a2at.task_messages VALUES ('Host', 'dx95DYCAOOU1SNGwPe7WI_49gQ9DFpZULOTJ2FJv_Ts', '42ef4e9d-5889-42e1-bb78-0f39c45dc70e');
INSERT INTO a2at.tasks VALUES ('5e5e0dbe-4835-40f9-a503-c7ada369acb3', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 'db485ccb-f190-4bc1-85d2-8670e845647d', 6, '2026-12-25 17:42:57.831+00', 1, 1, NULL, NULL, false, '{"id":"5e5e0dbe-4835-40f9-a503-c7ada369acb3","contextId":"db485ccb-f190-4bc1-85d2-8670e845647d","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"d5c01e17-756d-4261-a6d3-ca3cf33501f6","contextId":"db485ccb-f190-4bc1-85d2-8670e845647d","taskId":"5e5e0dbe-4835-40f9-a503-c7ada369acb3","role":"ROLE_AGENT","parts":[{"text":"Which workflow?"}]},"timestamp":"2026-12-25T17:42:57.831Z"},"history":[{"messageId":"3dded861-db8f-4875-8e73-3c03d34cc260","contextId":"db485ccb-f190-4bc1-85d2-8670e845647d","taskId":"5e5e0dbe-4835-40f9-a503-c7ada369acb3","role":"ROLE_USER","parts":[{"text":"ask"}]},{"messageId":"d5c01e17-756d-4261-a6d3-ca3cf33501f6","contextId":"db485ccb-f190-4bc1-85d2-8670e845647d","taskId":"5e5e0dbe-4835-40f9-a503-c7ada369acb3","role":"ROLE_AGENT","parts":[{"text":"Which workflow?"}]}]}', '[]', 1);
INSERT INTO a2at.tasks VALUES ('42ef4e9d-5889-42e1-bb78-0f39c45dc70e', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 'a64292f2-c760-4233-ac68-097338279801', 2, '2026-12-25 17:42:57.905+00', 1, 1, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', '{"caller":{"id":"","claims":{}},"deadlineAt":1798224177891}', false, '{"id":"42ef4e9d-5889-42e1-bb78-0f39c45dc70e","contextId":"a64292f2-c760-4233-ac68-097338279801","status":{"state":"TASK_STATE_WORKING","timestamp":"2026-12-25T17:42:57.881Z"},"history":[{"messageId":"6c9d44d0-703a-4e6c-b841-5f692686d89e","contextId":"a64292f2-c760-4233-ac68-097338279801","taskId":"42ef4e9d-5889-42e1-bb78-0f39c45dc70e","role":"ROLE_USER","parts":[{"text":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"slow bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"slow bound\"}],\"next\":[\"after bound\"]},{\"name\":\"after bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"after bound\"}],\"next\":[]}]}"}]}]}', '[]', 0);
INSERT INTO a2at_dbos.application_versions VALUES ('ea1a5adb-a671-465d-8b3c-78fd965d0f6f', 'format-1', 1798220577301, 1798220577301, 'nestjs-a2at');
INSERT INTO a2at_dbos.dbos_migrations VALUES (123);
INSERT INTO a2at_dbos.operation_outputs VALUES ('57497dcc-53ff-49ba-a767-7a1adc2771ce', 0, 'facts', '{"at":1798220577442,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"finished"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"finished"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220577394, 1798220577442, 'a2at-json', 'nestjs-a2at', 1798220577447);
INSERT INTO a2at_dbos.operation_outputs VALUES ('57497dcc-53ff-49ba-a767-7a1adc2771ce', 1, 'facts', '{"at":1798220577482,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"a6da6feb-6744-4603-ba58-7d123f7a4aaa"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"a6da6feb-6744-4603-ba58-7d123f7a4aaa"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"finished answered","agent":"Peer","remoteTaskId":"a6da6feb-6744-4603-ba58-7d123f7a4aaa"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"agent":"Peer","remoteTaskId":"a6da6feb-6744-4603-ba58-7d123f7a4aaa"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"a6da6feb-6744-4603-ba58-7d123f7a4aaa","rounds":[]}}]}', NULL, NULL, 1798220577458, 1798220577482, 'a2at-json', 'nestjs-a2at', 1798220577483);
INSERT INTO a2at_dbos.operation_outputs VALUES ('57497dcc-53ff-49ba-a767-7a1adc2771ce', 2, 'facts', '{"at":1798220577516,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_response","response":"finished answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"finished answered"}],"metadata":{},"extensions":[]}]}],"agent":"Peer","remoteTaskId":"a6da6feb-6744-4603-ba58-7d123f7a4aaa"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["finished answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"finished answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798220577508, 1798220577517, 'a2at-json', 'nestjs-a2at', 1798220577517);
INSERT INTO a2at_dbos.operation_outputs VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 0, 'facts', '{"at":1798220577566,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"done"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"agent","job":"s3/t0","event":{"type":"agent_request","content":{"parts":[{"text":"bad"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"agent","job":"s3/t1","event":{"type":"agent_request","content":{"parts":[{"text":"slow winner"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"done"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},{"kind":"checkpoint","job":"s3/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"bad"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},{"kind":"checkpoint","job":"s3/t1","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow winner"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220577551, 1798220577566, 'a2at-json', 'nestjs-a2at', 1798220577569);
INSERT INTO a2at_dbos.operation_outputs VALUES ('b0530871-ccb3-467c-9bb7-134959a39820', 0, 'facts', '{"at":1798220577648,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"slow haggle"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow haggle"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220577575, 1798220577649, 'a2at-json', 'nestjs-a2at', 1798220577649);
INSERT INTO a2at_dbos.operation_outputs VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 1, 'facts', '{"at":1798220577648,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"2e87d14b-ba28-4a46-800e-9e2142e51f24"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"2e87d14b-ba28-4a46-800e-9e2142e51f24"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"done answered","agent":"Peer","remoteTaskId":"2e87d14b-ba28-4a46-800e-9e2142e51f24"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"agent":"Peer","remoteTaskId":"2e87d14b-ba28-4a46-800e-9e2142e51f24"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"2e87d14b-ba28-4a46-800e-9e2142e51f24","rounds":[]}},{"kind":"agent","job":"s3/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"16897c97-93e1-48d9-9511-a8bcff4361cc"}},{"kind":"agent","job":"s3/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"16897c97-93e1-48d9-9511-a8bcff4361cc"}},{"kind":"agent","job":"s3/t0","event":{"type":"agent_status_update","state":"TASK_STATE_FAILED","isFinal":true,"metadata":{},"text":"It failed","agent":"Peer","remoteTaskId":"16897c97-93e1-48d9-9511-a8bcff4361cc"}},{"kind":"checkpoint","job":"s3/t0","checkpoint":{"format":1,"sending":false,"taskId":"16897c97-93e1-48d9-9511-a8bcff4361cc","rounds":[]}},{"kind":"agent","job":"s3/t1","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"23995dcf-f908-46f9-b3f2-b9760b3f1b11"}},{"kind":"agent","job":"s3/t1","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"23995dcf-f908-46f9-b3f2-b9760b3f1b11"}},{"kind":"checkpoint","job":"s3/t1","checkpoint":{"format":1,"sending":false,"taskId":"23995dcf-f908-46f9-b3f2-b9760b3f1b11","rounds":[]}}]}', NULL, NULL, 1798220577577, 1798220577648, 'a2at-json', 'nestjs-a2at', 1798220577649);
INSERT INTO a2at_dbos.operation_outputs VALUES ('b0530871-ccb3-467c-9bb7-134959a39820', 1, 'facts', '{"at":1798220577678,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_INPUT_REQUIRED","isFinal":false,"metadata":{},"text":"Which port?","agent":"Peer","remoteTaskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb","rounds":[]}}]}', NULL, NULL, 1798220577656, 1798220577678, 'a2at-json', 'nestjs-a2at', 1798220577679);
INSERT INTO a2at_dbos.operation_outputs VALUES ('b586486f-985e-4d5b-947b-f15b7185e55b', 0, 'facts', '{"at":1798220577687,"facts":[{"kind":"suspended","job":"s0/t0","request":{"key":"approval","prompt":"Go on?","timeoutMs":86400000}}]}', NULL, NULL, 1798220577662, 1798220577687, 'a2at-json', 'nestjs-a2at', 1798220577687);
INSERT INTO a2at_dbos.operation_outputs VALUES ('b0530871-ccb3-467c-9bb7-134959a39820', 2, 'facts', '{"at":1798220577708,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"negotiation_request","exchange":1,"request":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Which port?","templateUri":"Negotiation-T/information-negotiation/propose/v1","negotiationContext":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"PROPOSE"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"agent":"Peer","remoteTaskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb"}},{"kind":"agent","job":"s0/t0","event":{"type":"negotiation_resolved","exchange":1,"reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},"agent":"Peer","remoteTaskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer","remoteTaskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"taskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb","rounds":[{"context":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"PROPOSE"},"received":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Which port?","templateUri":"Negotiation-T/information-negotiation/propose/v1","negotiationContext":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"PROPOSE"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"taskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb","reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}}]}}]}', NULL, NULL, 1798220577694, 1798220577708, 'a2at-json', 'nestjs-a2at', 1798220577710);
INSERT INTO a2at_dbos.operation_outputs VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 2, 'facts', '{"at":1798220577687,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_response","response":"done answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"done answered"}],"metadata":{},"extensions":[]}]}],"agent":"Peer","remoteTaskId":"2e87d14b-ba28-4a46-800e-9e2142e51f24"}},{"kind":"agent","job":"s3/t0","event":{"type":"agent_response","response":"","receivedMessages":[{"message":{"parts":[{"text":"It failed"}],"metadata":{},"extensions":[]},"taskMetadata":{},"artifacts":[]}],"agent":"Peer","remoteTaskId":"16897c97-93e1-48d9-9511-a8bcff4361cc"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["done answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"done answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}},{"kind":"task","job":"s3/t0","outcome":{"success":false,"outputs":[],"receivedMessages":[{"message":{"parts":[{"text":"It failed"}],"metadata":{},"extensions":[]},"taskMetadata":{},"artifacts":[]}],"error":"It failed","errorCode":"a2a.task_failed","errorDetails":{}}}]}', NULL, NULL, 1798220577666, 1798220577687, 'a2at-json', 'nestjs-a2at', 1798220577691);
INSERT INTO a2at_dbos.operation_outputs VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 3, 'facts', '{"at":1798220577742,"facts":[{"kind":"route","job":"s0/e0","outcome":{"allowed":true,"reason":""}},{"kind":"route","job":"s0/e1","outcome":{"allowed":false,"reason":""}}]}', NULL, NULL, 1798220577714, 1798220577743, 'a2at-json', 'nestjs-a2at', 1798220577744);
INSERT INTO a2at_dbos.operation_outputs VALUES ('59eb44fb-63f3-4b6d-a400-869065d156ad', 0, 'facts', '{"at":1798220577759,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"slow cancelled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow cancelled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220577723, 1798220577759, 'a2at-json', 'nestjs-a2at', 1798220577760);
INSERT INTO a2at_dbos.operation_outputs VALUES ('59eb44fb-63f3-4b6d-a400-869065d156ad', 1, 'facts', '{"at":1798220577835,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"ffaaeb87-c81d-46a5-9cf2-69f441feaebf"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"ffaaeb87-c81d-46a5-9cf2-69f441feaebf"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"ffaaeb87-c81d-46a5-9cf2-69f441feaebf","rounds":[]}}]}', NULL, NULL, 1798220577780, 1798220577835, 'a2at-json', 'nestjs-a2at', 1798220577839);
INSERT INTO a2at_dbos.operation_outputs VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 4, 'facts', '{"at":1798220577829,"facts":[{"kind":"agent","job":"s1/t0","event":{"type":"agent_request","content":{"parts":[{"text":"slow one"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s1/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow one"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220577779, 1798220577829, 'a2at-json', 'nestjs-a2at', 1798220577829);
INSERT INTO a2at_dbos.operation_outputs VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 5, 'facts', '{"at":1798220577894,"facts":[{"kind":"agent","job":"s1/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"00474e15-ade7-4c65-9958-51eb26916300"}},{"kind":"agent","job":"s1/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"00474e15-ade7-4c65-9958-51eb26916300"}},{"kind":"checkpoint","job":"s1/t0","checkpoint":{"format":1,"sending":false,"taskId":"00474e15-ade7-4c65-9958-51eb26916300","rounds":[]}}]}', NULL, NULL, 1798220577862, 1798220577894, 'a2at-json', 'nestjs-a2at', 1798220577898);
INSERT INTO a2at_dbos.operation_outputs VALUES ('e26d2264-ed06-468d-9863-f91a906246d5', 0, 'facts', '{"at":1798220577921,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"slow bound"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow bound"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220577905, 1798220577921, 'a2at-json', 'nestjs-a2at', 1798220577922);
INSERT INTO a2at_dbos.operation_outputs VALUES ('e26d2264-ed06-468d-9863-f91a906246d5', 1, 'facts', '{"at":1798220577957,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"68ee537c-13b5-4b2a-ad1e-ced47f8ac276"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"68ee537c-13b5-4b2a-ad1e-ced47f8ac276"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"68ee537c-13b5-4b2a-ad1e-ced47f8ac276","rounds":[]}}]}', NULL, NULL, 1798220577928, 1798220577957, 'a2at-json', 'nestjs-a2at', 1798220577958);
INSERT INTO a2at_dbos.operation_outputs VALUES ('0ebc3622-ca38-4e10-a88d-5252f5c38835', 0, 'facts', '{"at":1798220578051,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"settled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"settled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220578044, 1798220578051, 'a2at-json', 'nestjs-a2at', 1798220578052);
INSERT INTO a2at_dbos.operation_outputs VALUES ('0ebc3622-ca38-4e10-a88d-5252f5c38835', 1, 'facts', '{"at":1798220578080,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"f19a5412-120a-4d24-ac79-cdf08a6b7f00"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"f19a5412-120a-4d24-ac79-cdf08a6b7f00"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"settled answered","agent":"Peer","remoteTaskId":"f19a5412-120a-4d24-ac79-cdf08a6b7f00"}},{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"agent":"Peer","remoteTaskId":"f19a5412-120a-4d24-ac79-cdf08a6b7f00"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"f19a5412-120a-4d24-ac79-cdf08a6b7f00","rounds":[]}}]}', NULL, NULL, 1798220578063, 1798220578080, 'a2at-json', 'nestjs-a2at', 1798220578081);
INSERT INTO a2at_dbos.operation_outputs VALUES ('b0530871-ccb3-467c-9bb7-134959a39820', 3, 'facts', '{"at":1798220577789,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"agent":"Peer","remoteTaskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb","rounds":[{"context":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"PROPOSE"},"received":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Which port?","templateUri":"Negotiation-T/information-negotiation/propose/v1","negotiationContext":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"PROPOSE"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"taskId":"a516ffee-6619-42cf-bfcb-4e72ff13b8cb","reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"1407f5fc-434d-505c-a2b5-fa4e8ab690a6","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}}]}}]}', NULL, NULL, 1798220577732, 1798220577789, 'a2at-json', 'nestjs-a2at', 1798220577790);
INSERT INTO a2at_dbos.operation_outputs VALUES ('0ebc3622-ca38-4e10-a88d-5252f5c38835', 2, 'facts', '{"at":1798220578098,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_response","response":"settled answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"settled answered"}],"metadata":{},"extensions":[]}]}],"agent":"Peer","remoteTaskId":"f19a5412-120a-4d24-ac79-cdf08a6b7f00"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["settled answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"settled answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798220578087, 1798220578099, 'a2at-json', 'nestjs-a2at', 1798220578099);
INSERT INTO a2at_dbos.operation_outputs VALUES ('777c4317-7544-4f9e-aac0-66522df72bb7', 0, 'facts', '{"at":1798220578147,"facts":[{"kind":"agent","job":"s0/t0","event":{"type":"agent_request","content":{"parts":[{"text":"slow unrecorded"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"agent":"Peer"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow unrecorded"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798220578144, 1798220578147, 'a2at-json', 'nestjs-a2at', 1798220578148);
INSERT INTO a2at_dbos.workflow_input VALUES ('57497dcc-53ff-49ba-a767-7a1adc2771ce', '["57497dcc-53ff-49ba-a767-7a1adc2771ce"]', 1798220577379);
INSERT INTO a2at_dbos.workflow_input VALUES ('bc203022-9641-463e-a79d-df7efff4458a', '["bc203022-9641-463e-a79d-df7efff4458a"]', 1798220577544);
INSERT INTO a2at_dbos.workflow_input VALUES ('b0530871-ccb3-467c-9bb7-134959a39820', '["b0530871-ccb3-467c-9bb7-134959a39820"]', 1798220577569);
INSERT INTO a2at_dbos.workflow_input VALUES ('b586486f-985e-4d5b-947b-f15b7185e55b', '["b586486f-985e-4d5b-947b-f15b7185e55b"]', 1798220577619);
INSERT INTO a2at_dbos.workflow_input VALUES ('59eb44fb-63f3-4b6d-a400-869065d156ad', '["59eb44fb-63f3-4b6d-a400-869065d156ad"]', 1798220577706);
INSERT INTO a2at_dbos.workflow_input VALUES ('e26d2264-ed06-468d-9863-f91a906246d5', '["e26d2264-ed06-468d-9863-f91a906246d5"]', 1798220577898);
INSERT INTO a2at_dbos.workflow_input VALUES ('0ebc3622-ca38-4e10-a88d-5252f5c38835', '["0ebc3622-ca38-4e10-a88d-5252f5c38835"]', 1798220578039);
INSERT INTO a2at_dbos.workflow_input VALUES ('777c4317-7544-4f9e-aac0-66522df72bb7', '["777c4317-7544-4f9e-aac0-66522df72bb7"]', 1798220578134);
INSERT INTO a2at_dbos.workflow_output VALUES ('57497dcc-53ff-49ba-a767-7a1adc2771ce', 'null', NULL, 1798220577537);
INSERT INTO a2at_dbos.workflow_output VALUES ('0ebc3622-ca38-4e10-a88d-5252f5c38835', 'null', NULL, 1798220578125);
INSERT INTO a2at_dbos.workflow_status VALUES ('57497dcc-53ff-49ba-a767-7a1adc2771ce', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220577379, 1798220577537, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798220577537, NULL, NULL, NULL, false, 'nestjs-a2at', '336f5394-8f6d-414e-aaab-8d12e404eac7');
INSERT INTO a2at_dbos.workflow_status VALUES ('bc203022-9641-463e-a79d-df7efff4458a', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220577544, 1798220577544, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '742cec2c-532a-4175-83c2-e70ccecc3b56', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '742cec2c-532a-4175-83c2-e70ccecc3b56');
INSERT INTO a2at_dbos.workflow_status VALUES ('b0530871-ccb3-467c-9bb7-134959a39820', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220577569, 1798220577569, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '6e93cdd9-ed87-477d-878b-f3f9d380369d', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '6e93cdd9-ed87-477d-878b-f3f9d380369d');
INSERT INTO a2at_dbos.workflow_status VALUES ('b586486f-985e-4d5b-947b-f15b7185e55b', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220577619, 1798220577619, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '591872b2-c1ea-4260-a67a-079504d07323', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '591872b2-c1ea-4260-a67a-079504d07323');
INSERT INTO a2at_dbos.workflow_status VALUES ('59eb44fb-63f3-4b6d-a400-869065d156ad', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220577706, 1798220577706, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '967d6c6e-0d8f-440c-a1e1-29c448da7f90', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '967d6c6e-0d8f-440c-a1e1-29c448da7f90');
INSERT INTO a2at_dbos.workflow_status VALUES ('e26d2264-ed06-468d-9863-f91a906246d5', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220577898, 1798220577898, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '5ed56e3d-5e82-4d05-b526-acbc23c3456e', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '5ed56e3d-5e82-4d05-b526-acbc23c3456e');
INSERT INTO a2at_dbos.workflow_status VALUES ('0ebc3622-ca38-4e10-a88d-5252f5c38835', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220578039, 1798220578125, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798220578125, NULL, NULL, NULL, false, 'nestjs-a2at', 'e7bb11d7-3f9a-4cf1-999b-633926b02367');
INSERT INTO a2at_dbos.workflow_status VALUES ('777c4317-7544-4f9e-aac0-66522df72bb7', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a9451feb-7528-4616-95b3-ef0fd3b2c8fe', 1798220578134, 1798220578134, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '573e4a22-a55c-4a01-9249-520289fb7ae9', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '573e4a22-a55c-4a01-9249-520289fb7ae9');
SELECT pg_catalog.setval('a2at.report_events_position_seq', 1, false);
ALTER TABLE ONLY a2at.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (feature, step);
ALTER TABLE ONLY a2at.negotiations
    ADD CONSTRAINT negotiations_pkey PRIMARY KEY (key);
ALTER TABLE ONLY a2at.push_configs
    ADD CONSTRAINT push_configs_pkey PRIMARY KEY (task_id, id);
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
CREATE INDEX negotiations_by_age ON a2at.negotiations USING btree (changed_at);
CREATE INDEX runs_ended ON a2at.runs USING btree (ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX runs_live ON a2at.runs USING btree (task_id) WHERE (ended_at IS NULL);
CREATE INDEX task_events_by_age ON a2at.task_events USING btree (stored_at);
CREATE INDEX task_messages_by_task ON a2at.task_messages USING btree (task_id);
CREATE INDEX tasks_by_context ON a2at.tasks USING btree (scope, context_id);
CREATE INDEX tasks_by_scope ON a2at.tasks USING btree (scope, changed_at, id);
CREATE INDEX tasks_by_state ON a2at.tasks USING btree (scope, state, changed_at, id);
CREATE INDEX tasks_ended ON a2at.tasks USING btree (changed_at) WHERE (state = ANY (ARRAY[3, 4, 5, 7]));
CREATE INDEX tasks_parked ON a2at.tasks USING btree (agent, changed_at) WHERE (state = ANY (ARRAY[6, 8]));
CREATE INDEX tasks_running ON a2at.tasks USING btree (agent) WHERE (state = ANY (ARRAY[1, 2]));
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
ALTER TABLE ONLY a2at.push_configs
    ADD CONSTRAINT push_configs_task_id_fkey FOREIGN KEY (task_id) REFERENCES a2at.tasks(id) ON DELETE CASCADE;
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
