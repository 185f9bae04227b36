import { A2atMessages } from '../../protocol/src/index.js';
import { fakeNegotiationRequest, fakeRouteRequest, fakeTaskRequest } from './fake-requests.js';

describe('fake requests', () => {
  it('builds a task request from a few fields', () => {
    expect(fakeTaskRequest({ instruction: 'Merge', runtimeIntent: 'why', upstream: { city: ['down'] } })).toMatchObject(
      {
        input: { text: 'Merge' },
        signal: expect.any(AbortSignal),
        workflowInput: {
          runtimeIntent: 'why',
          upstreamResults: [{ stepName: 'city', taskResults: [{ outputs: ['down'] }] }],
        },
      },
    );
  });

  it('builds a route request', () => {
    expect(fakeRouteRequest({ condition: 'faulty', outputs: [{ faulty: true }] })).toMatchObject({
      condition: 'faulty',
      currentResults: [{ status: 'success', outputs: [{ faulty: true }] }],
    });
  });

  it('builds a Propose that can be read like a real one', () => {
    const request = fakeNegotiationRequest({ proposal: 'Which port?', task: fakeTaskRequest({ agentName: 'City' }) });
    expect(request.agentName).toBe('City');
    expect(A2atMessages.contextOf(request.received)).toMatchObject({ round: 1, performative: 'PROPOSE' });
  });
});
