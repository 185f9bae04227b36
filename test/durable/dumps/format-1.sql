-- {"dumpedAt":1798276176803,"endedTask":"89b166a1-afcc-4d18-804a-f14d86945bdd","parkedTask":"411a5e79-a347-4d19-96d9-f77bb026f799","boundTask":"2fa2e4ca-ad26-4e80-8e62-272e3628a942","remoteTasks":[{"text":"slow winner","id":"f1481af1-3cb1-4c63-b53b-60d34b721fbf","contextId":"2975181c-4590-5ef3-b53d-229f5fed194a"},{"text":"slow haggle","id":"7f17bdad-7bea-40b1-a460-4bbde740e464","contextId":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f"},{"text":"slow one","id":"ecb7ac78-1f0d-46a9-89eb-874c36c9bf57","contextId":"bff975bc-d7d6-50f2-8aee-0161de4af4c8"},{"text":"slow cancelled","id":"0dc0c2e6-f31a-4f77-bb31-040aef24606b","contextId":"13ec2514-0a9d-5916-8c5d-12c550db41a2"},{"text":"slow bound","id":"4390f6f9-a35d-4481-9f42-9c54bd41d20f","contextId":"546306b5-b5be-5149-8a48-2b2d0fa0828c"},{"text":"slow unrecorded","id":"20c6e2d7-8d6e-42b8-9201-470b3d15d839","contextId":"96a0d085-fb40-5761-8a14-25fe1d680021"}]}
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
INSERT INTO a2at.migrations VALUES ('replicas', 1, 1, '2026-12-26 09:09:34.257558+00');
INSERT INTO a2at.migrations VALUES ('tasks', 1, 1, '2026-12-26 09:09:34.257558+00');
INSERT INTO a2at.migrations VALUES ('runs', 1, 1, '2026-12-26 09:09:34.257558+00');
INSERT INTO a2at.migrations VALUES ('reporting', 1, 1, '2026-12-26 09:09:34.257558+00');
INSERT INTO a2at.negotiations VALUES ('CcxmeNrJUjituxdsR31xh8zlJM6MteDD3sM7aQM1u6I', '{"negotiationType":"information","negotiationId":"negotiation","role":"server","round":2,"status":"in-progress","extra":{}}', '2026-12-26 09:09:36.791418+00');
INSERT INTO a2at.push_configs VALUES ('89b166a1-afcc-4d18-804a-f14d86945bdd', 'hook', '{"id":"hook","taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","url":"http://127.0.0.1/hook"}');
INSERT INTO a2at.replicas VALUES ('a237dfc0-a007-4bae-a890-e76b6bd366c0', '2026-12-26 09:09:39.305665+00');
INSERT INTO a2at.report_events OVERRIDING SYSTEM VALUE VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', 1, '7db68c09-8e15-4f21-8eac-51a270877d89', 1, '{"specversion":"1.0","id":"387a418c-ba82-5f7a-9011-b16c6d810a32","source":"urn:center","subject":"ab9746a4-8c9d-4a54-9d43-7fef8f7b5106","type":"dev.openan.workflow.step.started.v1","seq":"1","time":"2026-12-26T09:09:36.794Z","data":{"step_ref":"s0"}}');
INSERT INTO a2at.run_answers VALUES ('efac8436-1260-4d37-bd2c-82eb9899498b', 's0/t0', '"in time"');
INSERT INTO a2at.runs VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', 'ended', 'yOgFIriUjlzsuTbNGk5a6rhZub75hGTP6MI4AX-yUNs', NULL, '{"executionId":"ab9746a4-8c9d-4a54-9d43-7fef8f7b5106","runId":"ended","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"finished","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"finished"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","caller":{"id":"alice","tenant":"east","claims":{}},"startedAt":1798276175790,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:38.791334+00', NULL, '2026-12-26 09:09:36.025334+00');
INSERT INTO a2at.runs VALUES ('dcdb0937-bb77-4bc2-b6ef-854aae630346', '7895cf03-2f01-50f1-9917-7f0bae0dfeb7', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', '89b166a1-afcc-4d18-804a-f14d86945bdd', '{"executionId":"dcdb0937-bb77-4bc2-b6ef-854aae630346","runId":"7895cf03-2f01-50f1-9917-7f0bae0dfeb7","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"earlier","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"earlier"}],"next":[],"layer":0}]},"runtimeIntent":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"earlier\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"earlier\"}],\"next\":[]}]}","language":"zh","caller":{"id":"","claims":{}},"taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","startedAt":1798276176107,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.10789+00', NULL, '2026-12-26 09:09:36.256145+00');
INSERT INTO a2at.runs VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 'branches', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"2e819360-f287-48d7-a233-81f047bb2df2","runId":"branches","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"done","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"done"}],"next":[{"step":"slow one","condition":"yes"},{"step":"skipped","condition":"no"}],"layer":0},{"name":"slow one","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow one"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"skipped","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"skipped"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"any","type":"AnySuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"bad"},{"agent":"Peer","skill":"skill","description":"slow winner"}],"next":[{"step":"last","condition":""}],"layer":0},{"name":"last","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"last"}],"next":[{"step":"merge","condition":""}],"layer":0},{"name":"merge","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"merge"}],"next":[],"layer":0,"contextFrom":["done","last"]}]},"runtimeIntent":"","language":"zh","context":"branches","caller":{"id":"","claims":{}},"startedAt":1798276176316,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.316514+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('77278a2a-3fce-44a0-90db-dacda3c2ab98', 'negotiated', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"77278a2a-3fce-44a0-90db-dacda3c2ab98","runId":"negotiated","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow haggle","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow haggle"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"negotiated","caller":{"id":"","claims":{}},"startedAt":1798276176333,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.336604+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('0500157d-cede-424e-8b76-80cfeb8d9a8a', 'suspended', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"0500157d-cede-424e-8b76-80cfeb8d9a8a","runId":"suspended","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"approve","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"approve"}],"next":[{"step":"whoami","condition":""}],"layer":0},{"name":"whoami","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"whoami"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"suspended","caller":{"id":"","claims":{}},"startedAt":1798276176405,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.405706+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('efac8436-1260-4d37-bd2c-82eb9899498b', 'answered', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"efac8436-1260-4d37-bd2c-82eb9899498b","runId":"answered","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"approve","type":"SelfLoop","subtasks":[{"agent":"Host","skill":"","description":"approve"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"answered","caller":{"id":"","claims":{}},"startedAt":1798276176432,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.433286+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('4535d4ca-725a-44a1-aea8-1a2dc454d15d', '28d0644c-ff07-57f6-8430-494e57929afb', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', '2fa2e4ca-ad26-4e80-8e62-272e3628a942', '{"executionId":"4535d4ca-725a-44a1-aea8-1a2dc454d15d","runId":"28d0644c-ff07-57f6-8430-494e57929afb","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow bound","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow bound"}],"next":[{"step":"after bound","condition":""}],"layer":0},{"name":"after bound","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"after bound"}],"next":[],"layer":0}]},"runtimeIntent":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"slow bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"slow bound\"}],\"next\":[\"after bound\"]},{\"name\":\"after bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"after bound\"}],\"next\":[]}]}","language":"zh","caller":{"id":"","claims":{}},"taskId":"2fa2e4ca-ad26-4e80-8e62-272e3628a942","startedAt":1798276176544,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.545293+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('44f065f9-836b-4580-9d09-6a768d139098', 'settling', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"44f065f9-836b-4580-9d09-6a768d139098","runId":"settling","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"settled","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"settled"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","caller":{"id":"","claims":{}},"startedAt":1798276176621,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.622466+00', NULL, '2026-12-26 09:09:36.645872+00');
INSERT INTO a2at.runs VALUES ('0aefba82-0fc4-4548-8a1c-351ded4591a7', 'unrecorded', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"0aefba82-0fc4-4548-8a1c-351ded4591a7","runId":"unrecorded","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow unrecorded","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow unrecorded"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"unrecorded","caller":{"id":"","claims":{}},"startedAt":1798276176650,"taskTimeoutMs":600000}', NULL, '2026-12-26 09:09:39.650551+00', NULL, NULL);
INSERT INTO a2at.runs VALUES ('fc000fd0-616d-446b-8779-267f850baec3', 'cancelled', 'Q5CD84lWulHs6QYxVSxuojxcKVcNPVcQ5AjnfgG6c3U', NULL, '{"executionId":"fc000fd0-616d-446b-8779-267f850baec3","runId":"cancelled","workflow":{"id":"flow","name":"Flow","description":"","steps":[{"name":"slow cancelled","type":"AllSuccess","subtasks":[{"agent":"Peer","skill":"skill","description":"slow cancelled"}],"next":[],"layer":0}]},"runtimeIntent":"","language":"zh","context":"cancelled","caller":{"id":"","claims":{}},"startedAt":1798276176478,"taskTimeoutMs":600000}', '{"error":"The run was cancelled","errorCode":"workflow.cancelled"}', '2026-12-26 09:09:39.478467+00', NULL, NULL);
INSERT INTO a2at.task_events VALUES ('89b166a1-afcc-4d18-804a-f14d86945bdd', 1, false, '{"statusUpdate":{"taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","status":{"state":"TASK_STATE_WORKING","message":{"messageId":"cb44f5a7-6666-4c9b-8621-6972d28a060b","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","role":"ROLE_AGENT","parts":[{"text":"earlier: running"}],"metadata":{"step":"earlier","state":"running"}},"timestamp":"2026-12-26T09:09:36.128Z"}}}', '2026-12-26 09:09:36.129844+00');
INSERT INTO a2at.task_events VALUES ('89b166a1-afcc-4d18-804a-f14d86945bdd', 2, false, '{"statusUpdate":{"taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","status":{"state":"TASK_STATE_WORKING","message":{"messageId":"43c53002-a50c-4d97-9519-763cfe009a09","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","role":"ROLE_AGENT","parts":[{"text":"earlier: success"}],"metadata":{"step":"earlier","state":"success"}},"timestamp":"2026-12-26T09:09:36.255Z"}}}', '2026-12-26 09:09:36.260424+00');
INSERT INTO a2at.task_events VALUES ('89b166a1-afcc-4d18-804a-f14d86945bdd', 3, true, '{"artifactUpdate":{"taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","artifact":{"artifactId":"a12d43cd-6824-4f49-88b0-fef40efb8aeb","parts":[{"data":{"earlier":{"earlier":["earlier answered"]}}}]},"lastChunk":true}}', '2026-12-26 09:09:36.260424+00');
INSERT INTO a2at.task_events VALUES ('89b166a1-afcc-4d18-804a-f14d86945bdd', 4, false, '{"statusUpdate":{"taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-26T09:09:36.255Z"}}}', '2026-12-26 09:09:36.260424+00');
INSERT INTO a2at.task_events VALUES ('411a5e79-a347-4d19-96d9-f77bb026f799', 1, false, '{"statusUpdate":{"taskId":"411a5e79-a347-4d19-96d9-f77bb026f799","contextId":"75579b97-2136-42dd-a2f4-77cf874a9f2c","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"8fc4570e-7a1a-4def-ba15-51d441d81a5e","contextId":"75579b97-2136-42dd-a2f4-77cf874a9f2c","taskId":"411a5e79-a347-4d19-96d9-f77bb026f799","role":"ROLE_AGENT","parts":[{"text":"Which workflow?"}]},"timestamp":"2026-12-26T09:09:36.505Z"}}}', '2026-12-26 09:09:36.51501+00');
INSERT INTO a2at.task_events VALUES ('2fa2e4ca-ad26-4e80-8e62-272e3628a942', 1, false, '{"statusUpdate":{"taskId":"2fa2e4ca-ad26-4e80-8e62-272e3628a942","contextId":"0405417e-23de-4f32-97e5-a2801311341d","status":{"state":"TASK_STATE_WORKING","message":{"messageId":"e3bc4857-da93-4117-9fb0-b1d3dad5e9f1","contextId":"0405417e-23de-4f32-97e5-a2801311341d","taskId":"2fa2e4ca-ad26-4e80-8e62-272e3628a942","role":"ROLE_AGENT","parts":[{"text":"slow bound: running"}],"metadata":{"step":"slow bound","state":"running"}},"timestamp":"2026-12-26T09:09:36.548Z"}}}', '2026-12-26 09:09:36.54954+00');
INSERT INTO a2at.task_messages VALUES ('Host', '8hVovUZ0R_CoN2b_B39_nczT27Rd8iFgIBD9DnqI7KM', '89b166a1-afcc-4d18-804a-f14d86945bdd');
INSERT INTO a2at.task_messages VALUES ('Host', '0RrbRZG7tM5QBV-aLo78JzOX3Qw2-Sh_set85j_bKhQ', '411a5e79-a347-4d19-96d9-f77bb026f799');
INSERT INTO a2at.task_messages VALUES ('Host', 'DQcZz3mOO-E-7eTyF3uyYFYUsAtVR1GaBH-nnII-VqQ', '2fa2e4ca-ad26-4e80-8e62-272e3628a942');
INSERT INTO a2at.tasks VALUES ('89b166a1-afcc-4d18-804a-f14d86945bdd', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', 'a144892b-b9e3-4af4-84e4-c65e50128aa9', 3, '2026-12-26 09:09:36.255+00', 4, 1, NULL, NULL, false, '{"id":"89b166a1-afcc-4d18-804a-f14d86945bdd","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-26T09:09:36.255Z"},"history":[{"messageId":"6c9dd06c-24d6-4a45-bab7-0faa3c9a7053","contextId":"a144892b-b9e3-4af4-84e4-c65e50128aa9","taskId":"89b166a1-afcc-4d18-804a-f14d86945bdd","role":"ROLE_USER","parts":[{"text":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"earlier\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"earlier\"}],\"next\":[]}]}"}]}]}', '[{"artifactId":"a12d43cd-6824-4f49-88b0-fef40efb8aeb","parts":[{"data":{"earlier":{"earlier":["earlier answered"]}}}]}]', 4);
INSERT INTO a2at.tasks VALUES ('411a5e79-a347-4d19-96d9-f77bb026f799', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', '75579b97-2136-42dd-a2f4-77cf874a9f2c', 6, '2026-12-26 09:09:36.505+00', 1, 1, NULL, NULL, false, '{"id":"411a5e79-a347-4d19-96d9-f77bb026f799","contextId":"75579b97-2136-42dd-a2f4-77cf874a9f2c","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"8fc4570e-7a1a-4def-ba15-51d441d81a5e","contextId":"75579b97-2136-42dd-a2f4-77cf874a9f2c","taskId":"411a5e79-a347-4d19-96d9-f77bb026f799","role":"ROLE_AGENT","parts":[{"text":"Which workflow?"}]},"timestamp":"2026-12-26T09:09:36.505Z"},"history":[{"messageId":"question","contextId":"75579b97-2136-42dd-a2f4-77cf874a9f2c","taskId":"411a5e79-a347-4d19-96d9-f77bb026f799","role":"ROLE_USER","parts":[{"text":"ask"}]},{"messageId":"8fc4570e-7a1a-4def-ba15-51d441d81a5e","contextId":"75579b97-2136-42dd-a2f4-77cf874a9f2c","taskId":"411a5e79-a347-4d19-96d9-f77bb026f799","role":"ROLE_AGENT","parts":[{"text":"Which workflow?"}]}]}', '[]', 1);
INSERT INTO a2at.tasks VALUES ('2fa2e4ca-ad26-4e80-8e62-272e3628a942', 'Host', 'nf9PYZR_KL9vki72Jnl17-7zp6UBCpjsyZH69rOewEc', '0405417e-23de-4f32-97e5-a2801311341d', 2, '2026-12-26 09:09:36.548+00', 1, 1, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', '{"caller":{"id":"","claims":{}},"deadlineAt":1798279776539}', false, '{"id":"2fa2e4ca-ad26-4e80-8e62-272e3628a942","contextId":"0405417e-23de-4f32-97e5-a2801311341d","status":{"state":"TASK_STATE_WORKING","timestamp":"2026-12-26T09:09:36.531Z"},"history":[{"messageId":"d131902d-7781-475e-82f8-240ff55b6034","contextId":"0405417e-23de-4f32-97e5-a2801311341d","taskId":"2fa2e4ca-ad26-4e80-8e62-272e3628a942","role":"ROLE_USER","parts":[{"text":"{\"id\":\"flow\",\"name\":\"Flow\",\"steps\":[{\"name\":\"slow bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"slow bound\"}],\"next\":[\"after bound\"]},{\"name\":\"after bound\",\"subtasks\":[{\"agent\":\"Peer\",\"skill\":\"skill\",\"description\":\"after bound\"}],\"next\":[]}]}"}]}]}', '[]', 0);
INSERT INTO a2at_dbos.application_versions VALUES ('390461ee-e043-4f7e-a61d-1005b8e3e55c', 'format-1', 1798276175729, 1798276175729, 'nestjs-a2at');
INSERT INTO a2at_dbos.dbos_migrations VALUES (123);
INSERT INTO a2at_dbos.operation_outputs VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', 0, 'facts', '{"at":1798276175906,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"finished"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"finished"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276175807, 1798276175906, 'a2at-json', 'nestjs-a2at', 1798276175907);
INSERT INTO a2at_dbos.operation_outputs VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', 1, 'facts', '{"at":1798276175983,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"4ce23155-f4ea-4703-82e6-3473f298c3ab"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"4ce23155-f4ea-4703-82e6-3473f298c3ab"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"finished answered","remoteTaskId":"4ce23155-f4ea-4703-82e6-3473f298c3ab"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"4ce23155-f4ea-4703-82e6-3473f298c3ab"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"4ce23155-f4ea-4703-82e6-3473f298c3ab","rounds":[]}}]}', NULL, NULL, 1798276175938, 1798276175983, 'a2at-json', 'nestjs-a2at', 1798276175984);
INSERT INTO a2at_dbos.operation_outputs VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', 2, 'facts', '{"at":1798276176014,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"finished answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"finished answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"4ce23155-f4ea-4703-82e6-3473f298c3ab"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["finished answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"finished answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798276176004, 1798276176014, 'a2at-json', 'nestjs-a2at', 1798276176014);
INSERT INTO a2at_dbos.operation_outputs VALUES ('dcdb0937-bb77-4bc2-b6ef-854aae630346', 0, 'facts', '{"at":1798276176157,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"earlier"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"earlier"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176127, 1798276176157, 'a2at-json', 'nestjs-a2at', 1798276176158);
INSERT INTO a2at_dbos.operation_outputs VALUES ('dcdb0937-bb77-4bc2-b6ef-854aae630346', 1, 'facts', '{"at":1798276176203,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"8d3fd1e2-41d8-493e-af36-9634c9e40c3a"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"8d3fd1e2-41d8-493e-af36-9634c9e40c3a"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"earlier answered","remoteTaskId":"8d3fd1e2-41d8-493e-af36-9634c9e40c3a"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"8d3fd1e2-41d8-493e-af36-9634c9e40c3a"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"8d3fd1e2-41d8-493e-af36-9634c9e40c3a","rounds":[]}}]}', NULL, NULL, 1798276176167, 1798276176203, 'a2at-json', 'nestjs-a2at', 1798276176204);
INSERT INTO a2at_dbos.operation_outputs VALUES ('dcdb0937-bb77-4bc2-b6ef-854aae630346', 2, 'facts', '{"at":1798276176229,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"earlier answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"earlier answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"8d3fd1e2-41d8-493e-af36-9634c9e40c3a"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["earlier answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"earlier answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798276176213, 1798276176229, 'a2at-json', 'nestjs-a2at', 1798276176230);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 0, 'facts', '{"at":1798276176336,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"done"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"bad"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"agent","job":"s3/t1","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow winner"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"done"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},{"kind":"checkpoint","job":"s3/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"bad"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},{"kind":"checkpoint","job":"s3/t1","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow winner"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176325, 1798276176336, 'a2at-json', 'nestjs-a2at', 1798276176337);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 1, 'facts', '{"at":1798276176398,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"d5520de4-0e37-4dbf-8792-027350141947"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"d5520de4-0e37-4dbf-8792-027350141947"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"done answered","remoteTaskId":"d5520de4-0e37-4dbf-8792-027350141947"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"d5520de4-0e37-4dbf-8792-027350141947"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"d5520de4-0e37-4dbf-8792-027350141947","rounds":[]}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"b386bcac-9d53-4cff-9ec5-8c8bc4fab43d"}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"b386bcac-9d53-4cff-9ec5-8c8bc4fab43d"}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_FAILED","isFinal":true,"metadata":{},"text":"It failed","remoteTaskId":"b386bcac-9d53-4cff-9ec5-8c8bc4fab43d"}},{"kind":"checkpoint","job":"s3/t0","checkpoint":{"format":1,"sending":false,"taskId":"b386bcac-9d53-4cff-9ec5-8c8bc4fab43d","rounds":[]}},{"kind":"agent","job":"s3/t1","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"f1481af1-3cb1-4c63-b53b-60d34b721fbf"}},{"kind":"agent","job":"s3/t1","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"f1481af1-3cb1-4c63-b53b-60d34b721fbf"}},{"kind":"checkpoint","job":"s3/t1","checkpoint":{"format":1,"sending":false,"taskId":"f1481af1-3cb1-4c63-b53b-60d34b721fbf","rounds":[]}}]}', NULL, NULL, 1798276176353, 1798276176399, 'a2at-json', 'nestjs-a2at', 1798276176399);
INSERT INTO a2at_dbos.operation_outputs VALUES ('77278a2a-3fce-44a0-90db-dacda3c2ab98', 0, 'facts', '{"at":1798276176408,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow haggle"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow haggle"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176400, 1798276176409, 'a2at-json', 'nestjs-a2at', 1798276176409);
INSERT INTO a2at_dbos.operation_outputs VALUES ('77278a2a-3fce-44a0-90db-dacda3c2ab98', 1, 'facts', '{"at":1798276176422,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"7f17bdad-7bea-40b1-a460-4bbde740e464"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"7f17bdad-7bea-40b1-a460-4bbde740e464"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_INPUT_REQUIRED","isFinal":false,"metadata":{},"text":"Which port?","remoteTaskId":"7f17bdad-7bea-40b1-a460-4bbde740e464"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"7f17bdad-7bea-40b1-a460-4bbde740e464","rounds":[]}}]}', NULL, NULL, 1798276176414, 1798276176422, 'a2at-json', 'nestjs-a2at', 1798276176423);
INSERT INTO a2at_dbos.operation_outputs VALUES ('77278a2a-3fce-44a0-90db-dacda3c2ab98', 2, 'facts', '{"at":1798276176434,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"negotiation_request","exchange":1,"request":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Which port?","templateUri":"Negotiation-T/information-negotiation/propose/v1","negotiationContext":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"PROPOSE"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"remoteTaskId":"7f17bdad-7bea-40b1-a460-4bbde740e464"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"negotiation_resolved","exchange":1,"reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}},"remoteTaskId":"7f17bdad-7bea-40b1-a460-4bbde740e464"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"remoteTaskId":"7f17bdad-7bea-40b1-a460-4bbde740e464"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"taskId":"7f17bdad-7bea-40b1-a460-4bbde740e464","rounds":[{"context":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"PROPOSE"},"received":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Which port?","templateUri":"Negotiation-T/information-negotiation/propose/v1","negotiationContext":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"PROPOSE"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"taskId":"7f17bdad-7bea-40b1-a460-4bbde740e464","reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}}]}}]}', NULL, NULL, 1798276176428, 1798276176434, 'a2at-json', 'nestjs-a2at', 1798276176435);
INSERT INTO a2at_dbos.operation_outputs VALUES ('77278a2a-3fce-44a0-90db-dacda3c2ab98', 3, 'facts', '{"at":1798276176458,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"7f17bdad-7bea-40b1-a460-4bbde740e464"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"7f17bdad-7bea-40b1-a460-4bbde740e464","rounds":[{"context":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"PROPOSE"},"received":{"message":{"parts":[{"text":"Which port?"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Which port?","templateUri":"Negotiation-T/information-negotiation/propose/v1","negotiationContext":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"PROPOSE"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]},"taskMetadata":{},"artifacts":[]},"taskId":"7f17bdad-7bea-40b1-a460-4bbde740e464","reply":{"kind":"send","content":{"parts":[{"text":"Agreed"}],"metadata":{"https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1":"Agreed","templateUri":"Negotiation-T/information-negotiation/accept-reject/v1","negotiationContext":{"id":"68a64f0a-faf6-5f08-ba4f-de09c8566e9f","round":1,"maxRounds":5,"performative":"ACCEPT"}},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}}]}}]}', NULL, NULL, 1798276176445, 1798276176458, 'a2at-json', 'nestjs-a2at', 1798276176459);
INSERT INTO a2at_dbos.operation_outputs VALUES ('fc000fd0-616d-446b-8779-267f850baec3', 0, 'facts', '{"at":1798276176490,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow cancelled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow cancelled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176484, 1798276176490, 'a2at-json', 'nestjs-a2at', 1798276176491);
INSERT INTO a2at_dbos.operation_outputs VALUES ('fc000fd0-616d-446b-8779-267f850baec3', 1, 'facts', '{"at":1798276176523,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"0dc0c2e6-f31a-4f77-bb31-040aef24606b"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"0dc0c2e6-f31a-4f77-bb31-040aef24606b"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"0dc0c2e6-f31a-4f77-bb31-040aef24606b","rounds":[]}}]}', NULL, NULL, 1798276176506, 1798276176523, 'a2at-json', 'nestjs-a2at', 1798276176524);
INSERT INTO a2at_dbos.operation_outputs VALUES ('4535d4ca-725a-44a1-aea8-1a2dc454d15d', 0, 'facts', '{"at":1798276176554,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow bound"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow bound"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176548, 1798276176554, 'a2at-json', 'nestjs-a2at', 1798276176554);
INSERT INTO a2at_dbos.operation_outputs VALUES ('4535d4ca-725a-44a1-aea8-1a2dc454d15d', 1, 'facts', '{"at":1798276176564,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"4390f6f9-a35d-4481-9f42-9c54bd41d20f"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"4390f6f9-a35d-4481-9f42-9c54bd41d20f"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"4390f6f9-a35d-4481-9f42-9c54bd41d20f","rounds":[]}}]}', NULL, NULL, 1798276176557, 1798276176564, 'a2at-json', 'nestjs-a2at', 1798276176565);
INSERT INTO a2at_dbos.operation_outputs VALUES ('44f065f9-836b-4580-9d09-6a768d139098', 0, 'facts', '{"at":1798276176630,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"settled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"settled"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176627, 1798276176630, 'a2at-json', 'nestjs-a2at', 1798276176631);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 2, 'facts', '{"at":1798276176412,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"done answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"done answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"d5520de4-0e37-4dbf-8792-027350141947"}},{"kind":"agent","job":"s3/t0","event":{"agent":"Peer","type":"agent_response","response":"","receivedMessages":[{"message":{"parts":[{"text":"It failed"}],"metadata":{},"extensions":[]},"taskMetadata":{},"artifacts":[]}],"remoteTaskId":"b386bcac-9d53-4cff-9ec5-8c8bc4fab43d"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["done answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"done answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}},{"kind":"task","job":"s3/t0","outcome":{"success":false,"outputs":[],"receivedMessages":[{"message":{"parts":[{"text":"It failed"}],"metadata":{},"extensions":[]},"taskMetadata":{},"artifacts":[]}],"error":"It failed","errorCode":"a2a.task_failed","errorDetails":{}}}]}', NULL, NULL, 1798276176405, 1798276176412, 'a2at-json', 'nestjs-a2at', 1798276176413);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 3, 'facts', '{"at":1798276176426,"facts":[{"kind":"route","job":"s0/e0","outcome":{"allowed":true,"reason":""}},{"kind":"route","job":"s0/e1","outcome":{"allowed":false,"reason":""}}]}', NULL, NULL, 1798276176420, 1798276176426, 'a2at-json', 'nestjs-a2at', 1798276176426);
INSERT INTO a2at_dbos.operation_outputs VALUES ('0500157d-cede-424e-8b76-80cfeb8d9a8a', 0, 'facts', '{"at":1798276176437,"facts":[{"kind":"suspended","job":"s0/t0","request":{"key":"approval","prompt":"Go on?","timeoutMs":86400000}}]}', NULL, NULL, 1798276176425, 1798276176437, 'a2at-json', 'nestjs-a2at', 1798276176437);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 4, 'facts', '{"at":1798276176437,"facts":[{"kind":"agent","job":"s1/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow one"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s1/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow one"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176431, 1798276176437, 'a2at-json', 'nestjs-a2at', 1798276176437);
INSERT INTO a2at_dbos.operation_outputs VALUES ('efac8436-1260-4d37-bd2c-82eb9899498b', 0, 'facts', '{"at":1798276176469,"facts":[{"kind":"suspended","job":"s0/t0","request":{"key":"approval","prompt":"Go on?","timeoutMs":86400000}}]}', NULL, NULL, 1798276176464, 1798276176469, 'a2at-json', 'nestjs-a2at', 1798276176469);
INSERT INTO a2at_dbos.operation_outputs VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 5, 'facts', '{"at":1798276176467,"facts":[{"kind":"agent","job":"s1/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"ecb7ac78-1f0d-46a9-89eb-874c36c9bf57"}},{"kind":"agent","job":"s1/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"ecb7ac78-1f0d-46a9-89eb-874c36c9bf57"}},{"kind":"checkpoint","job":"s1/t0","checkpoint":{"format":1,"sending":false,"taskId":"ecb7ac78-1f0d-46a9-89eb-874c36c9bf57","rounds":[]}}]}', NULL, NULL, 1798276176457, 1798276176467, 'a2at-json', 'nestjs-a2at', 1798276176471);
INSERT INTO a2at_dbos.operation_outputs VALUES ('44f065f9-836b-4580-9d09-6a768d139098', 1, 'facts', '{"at":1798276176636,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_SUBMITTED","isFinal":false,"metadata":{},"remoteTaskId":"a269ed3e-a67e-4204-a44f-48a50162c2a5"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_WORKING","isFinal":false,"metadata":{},"remoteTaskId":"a269ed3e-a67e-4204-a44f-48a50162c2a5"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_artifact_update","artifactId":"artifact-1","artifactName":"","append":false,"lastChunk":false,"metadata":{},"text":"settled answered","remoteTaskId":"a269ed3e-a67e-4204-a44f-48a50162c2a5"}},{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_status_update","state":"TASK_STATE_COMPLETED","isFinal":true,"metadata":{},"remoteTaskId":"a269ed3e-a67e-4204-a44f-48a50162c2a5"}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":false,"taskId":"a269ed3e-a67e-4204-a44f-48a50162c2a5","rounds":[]}}]}', NULL, NULL, 1798276176632, 1798276176636, 'a2at-json', 'nestjs-a2at', 1798276176637);
INSERT INTO a2at_dbos.operation_outputs VALUES ('44f065f9-836b-4580-9d09-6a768d139098', 2, 'facts', '{"at":1798276176642,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_response","response":"settled answered","receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"settled answered"}],"metadata":{},"extensions":[]}]}],"remoteTaskId":"a269ed3e-a67e-4204-a44f-48a50162c2a5"}},{"kind":"task","job":"s0/t0","outcome":{"success":true,"outputs":["settled answered"],"receivedMessages":[{"message":null,"taskMetadata":{},"artifacts":[{"artifactId":"artifact-1","name":"","description":"","parts":[{"text":"settled answered"}],"metadata":{},"extensions":[]}]}],"error":"","errorCode":"","errorDetails":{}}}]}', NULL, NULL, 1798276176638, 1798276176642, 'a2at-json', 'nestjs-a2at', 1798276176643);
INSERT INTO a2at_dbos.operation_outputs VALUES ('0aefba82-0fc4-4548-8a1c-351ded4591a7', 0, 'facts', '{"at":1798276176657,"facts":[{"kind":"agent","job":"s0/t0","event":{"agent":"Peer","type":"agent_request","content":{"parts":[{"text":"slow unrecorded"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}},{"kind":"checkpoint","job":"s0/t0","checkpoint":{"format":1,"sending":true,"rounds":[]},"content":{"parts":[{"text":"slow unrecorded"}],"metadata":{},"extensions":["https://projects.tmforum.org/a2aproject/telecommunication/extensions/Negotiation-T/v1"]}}]}', NULL, NULL, 1798276176654, 1798276176657, 'a2at-json', 'nestjs-a2at', 1798276176658);
INSERT INTO a2at_dbos.workflow_input VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', '["ab9746a4-8c9d-4a54-9d43-7fef8f7b5106"]', 1798276175798);
INSERT INTO a2at_dbos.workflow_input VALUES ('dcdb0937-bb77-4bc2-b6ef-854aae630346', '["dcdb0937-bb77-4bc2-b6ef-854aae630346"]', 1798276176113);
INSERT INTO a2at_dbos.workflow_input VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', '["2e819360-f287-48d7-a233-81f047bb2df2"]', 1798276176318);
INSERT INTO a2at_dbos.workflow_input VALUES ('77278a2a-3fce-44a0-90db-dacda3c2ab98', '["77278a2a-3fce-44a0-90db-dacda3c2ab98"]', 1798276176350);
INSERT INTO a2at_dbos.workflow_input VALUES ('0500157d-cede-424e-8b76-80cfeb8d9a8a', '["0500157d-cede-424e-8b76-80cfeb8d9a8a"]', 1798276176410);
INSERT INTO a2at_dbos.workflow_input VALUES ('efac8436-1260-4d37-bd2c-82eb9899498b', '["efac8436-1260-4d37-bd2c-82eb9899498b"]', 1798276176450);
INSERT INTO a2at_dbos.workflow_input VALUES ('fc000fd0-616d-446b-8779-267f850baec3', '["fc000fd0-616d-446b-8779-267f850baec3"]', 1798276176481);
INSERT INTO a2at_dbos.workflow_input VALUES ('4535d4ca-725a-44a1-aea8-1a2dc454d15d', '["4535d4ca-725a-44a1-aea8-1a2dc454d15d"]', 1798276176547);
INSERT INTO a2at_dbos.workflow_input VALUES ('44f065f9-836b-4580-9d09-6a768d139098', '["44f065f9-836b-4580-9d09-6a768d139098"]', 1798276176624);
INSERT INTO a2at_dbos.workflow_input VALUES ('0aefba82-0fc4-4548-8a1c-351ded4591a7', '["0aefba82-0fc4-4548-8a1c-351ded4591a7"]', 1798276176652);
INSERT INTO a2at_dbos.workflow_output VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', 'null', NULL, 1798276176044);
INSERT INTO a2at_dbos.workflow_output VALUES ('dcdb0937-bb77-4bc2-b6ef-854aae630346', 'null', NULL, 1798276176266);
INSERT INTO a2at_dbos.workflow_output VALUES ('44f065f9-836b-4580-9d09-6a768d139098', 'null', NULL, 1798276176647);
INSERT INTO a2at_dbos.workflow_status VALUES ('ab9746a4-8c9d-4a54-9d43-7fef8f7b5106', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276175798, 1798276176044, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798276176044, NULL, NULL, NULL, false, 'nestjs-a2at', '396e6248-30e0-4c30-8e17-2cbe8df38590');
INSERT INTO a2at_dbos.workflow_status VALUES ('dcdb0937-bb77-4bc2-b6ef-854aae630346', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176113, 1798276176266, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798276176266, NULL, NULL, NULL, false, 'nestjs-a2at', 'b3b340a0-788a-4ab9-8164-effafefac9dc');
INSERT INTO a2at_dbos.workflow_status VALUES ('2e819360-f287-48d7-a233-81f047bb2df2', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176318, 1798276176318, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'a527601f-3f61-4ff3-b177-554deaa04e85', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', 'a527601f-3f61-4ff3-b177-554deaa04e85');
INSERT INTO a2at_dbos.workflow_status VALUES ('77278a2a-3fce-44a0-90db-dacda3c2ab98', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176350, 1798276176350, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '9649d395-b421-4c8b-bc5e-ebb29626d8df', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '9649d395-b421-4c8b-bc5e-ebb29626d8df');
INSERT INTO a2at_dbos.workflow_status VALUES ('0500157d-cede-424e-8b76-80cfeb8d9a8a', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176410, 1798276176410, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '63f5b85d-a650-4f39-b0c5-b5240b41bd96', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '63f5b85d-a650-4f39-b0c5-b5240b41bd96');
INSERT INTO a2at_dbos.workflow_status VALUES ('efac8436-1260-4d37-bd2c-82eb9899498b', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176450, 1798276176450, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'fa33f708-026b-49af-bf66-f7810fbff1ef', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', 'fa33f708-026b-49af-bf66-f7810fbff1ef');
INSERT INTO a2at_dbos.workflow_status VALUES ('fc000fd0-616d-446b-8779-267f850baec3', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176481, 1798276176481, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'f99f4bf6-1f54-4de0-8f73-4c90cfb00d8f', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', 'f99f4bf6-1f54-4de0-8f73-4c90cfb00d8f');
INSERT INTO a2at_dbos.workflow_status VALUES ('4535d4ca-725a-44a1-aea8-1a2dc454d15d', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176547, 1798276176547, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 'e1f7555f-845f-4b3c-be86-2981159ed719', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', 'e1f7555f-845f-4b3c-be86-2981159ed719');
INSERT INTO a2at_dbos.workflow_status VALUES ('44f065f9-836b-4580-9d09-6a768d139098', 'SUCCESS', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176624, 1798276176647, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, 'a2at-json', NULL, false, false, 1798276176647, NULL, NULL, NULL, false, 'nestjs-a2at', '43517951-207f-4f71-a985-d3cea0aaba37');
INSERT INTO a2at_dbos.workflow_status VALUES ('0aefba82-0fc4-4548-8a1c-351ded4591a7', 'PENDING', 'a2at.run', '', '', '[]', NULL, NULL, NULL, 'a237dfc0-a007-4bae-a890-e76b6bd366c0', 1798276176652, 1798276176652, 'format-1', '', NULL, NULL, 1, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '20c40f5d-f294-4b0b-95e9-82096655bb5a', NULL, 'a2at-json', NULL, false, false, NULL, NULL, NULL, NULL, false, 'nestjs-a2at', '20c40f5d-f294-4b0b-95e9-82096655bb5a');
SELECT pg_catalog.setval('a2at.report_events_position_seq', 1, true);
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
