import { Message, Task, TaskArtifactUpdateEvent, TaskState, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { TaskNotCancelableError } from '@a2a-js/sdk/errors';
import { AgentEvent } from '@a2a-js/sdk/server';
import { eventually, gate } from '../../../../test/spec-support/waiting.js';
import { errorCodeOf, stateOf, textsOf } from './harness.js';

/** An AgentExecutor whose script publishes with short words. */
function executor(script, cancelTask = async () => undefined) {
  return {
    cancelTask,
    execute: async (request, bus) => {
      const ids = { taskId: request.taskId, contextId: request.contextId };
      const status = (state) => ({ state: `TASK_STATE_${state}` });
      const publish = {
        task: (state, more = {}) =>
          bus.publish(AgentEvent.task(Task.fromJSON({ id: ids.taskId, status: status(state), ...more }))),
        status: (state) =>
          bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status: status(state) }))),
        artifact: (text, append = false) => {
          const event = { ...ids, append, artifact: { artifactId: 'a', parts: [{ text }] } };
          bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(event)));
        },
        message: (text) =>
          bus.publish(AgentEvent.message(Message.fromJSON({ messageId: 'r', role: 'ROLE_AGENT', parts: [{ text }] }))),
      };
      await script(publish, request, bus);
    },
  };
}

export function executorBehaviour(serve) {
  describe('a plain AgentExecutor', () => {
    it('streams what it publishes', async () => {
      const agent = await serve(
        executor((publish) => {
          publish.task('SUBMITTED');
          publish.status('WORKING');
          publish.artifact('a');
          publish.artifact('b', true);
          publish.status('COMPLETED');
        }),
      );
      const expected = ['task SUBMITTED', 'WORKING', 'artifact a', 'artifact b', 'COMPLETED'];
      expect(await agent.stream().gists()).toEqual(expected);
      expect([textsOf(await agent.send()), agent.logs]).toEqual([['ab'], []]);
    });

    it('may answer with a bare message, or with one finished task', async () => {
      const finished = { artifacts: [{ artifactId: 'a', parts: [{ text: 'all' }] }], metadata: { cost: 1 } };
      const whole = await serve(executor((publish) => publish.task('COMPLETED', finished)));
      expect(await whole.send()).toMatchObject({ ...finished, status: { state: 'TASK_STATE_COMPLETED' } });
      const bare = await serve(executor((publish) => publish.message('hi')));
      expect(await bare.stream().gists()).toEqual(['message hi']);
    });

    it('gets the parked task and the tasks that a follow-up refers to', async () => {
      const requests = [];
      const agent = await serve(
        executor((publish, request, bus) => {
          requests.push(request);
          if (request.task) bus.publish(AgentEvent.task(request.task));
          else publish.artifact('first');
          publish.status(request.task ? 'COMPLETED' : 'INPUT_REQUIRED');
        }),
      );
      const [other, parked] = [await agent.send(), await agent.send()];
      const followUp = { taskId: parked.id, referenceTaskIds: [other.id, 'gone'] };
      expect(await agent.stream(followUp).gists()).toEqual(['task WORKING', 'COMPLETED']);
      expect(requests[2].task.status.state).toBe(TaskState.TASK_STATE_INPUT_REQUIRED);
      expect(requests[2].referenceTasks.map(({ id }) => id)).toEqual([other.id]);
      expect(requests[2].context.user.userName).toBe('alice');
    });

    it('may go on after AUTH_REQUIRED', async () => {
      const credential = gate();
      const agent = await serve(
        executor(async (publish) => {
          publish.status('AUTH_REQUIRED');
          await credential.opened;
          publish.status('COMPLETED');
        }),
      );
      const task = await agent.send();
      expect(stateOf(task)).toBe('AUTH_REQUIRED');
      credential.open();
      await agent.reaches(task.id, 'COMPLETED');
    });

    it('gives one ending and a log line when it completes twice', async () => {
      const agent = await serve(executor((publish) => ['COMPLETED', 'FAILED'].forEach(publish.status)));
      expect(await agent.stream().gists()).toEqual(['task SUBMITTED', 'COMPLETED']);
      expect(agent.logs).toEqual([expect.stringMatching(/^AGENT_MISUSE .*after the task's ending/)]);
    });

    it('gives one ending and a log line when it returns without one', async () => {
      const agent = await serve(executor((publish) => publish.status('WORKING')));
      expect(errorCodeOf(await agent.send())).toBe('agent.no_result');
      expect(agent.logs).toEqual([expect.stringMatching(/^AGENT_MISUSE .*without a terminal/)]);
    });

    it('is asked once to cancel, and may refuse', async () => {
      let asked = 0;
      const working = (publish) => (publish.status('WORKING'), gate().opened);
      const cancelTask = async () => {
        if (++asked === 1) throw new TaskNotCancelableError('Not now');
      };
      const agent = await serve(executor(working, cancelTask));
      const { id } = await agent.start();
      await expect(agent.cancel(id)).rejects.toThrow('Not now');
      expect([stateOf(await agent.cancel(id)), asked]).toEqual(['CANCELED', 2]);
    });

    it('is told of a deadline by cancelTask', async () => {
      const cancelled = [];
      const cancelTask = async (id) => void cancelled.push(id);
      const agent = await serve(
        executor(() => gate().opened, cancelTask),
        { taskTimeoutSeconds: 0.02 },
      );
      const { id } = await agent.send();
      await eventually(() => expect(cancelled).toEqual([id]));
    });
  });
}
