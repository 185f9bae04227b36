/** A step of local subtasks, one for each description; by default one that is named after the step. */
export const local = (name, next = [], { tasks = [name], ...more } = {}) => ({
  name,
  type: 'SelfLoop',
  subtasks: tasks.map((description) => ({ agent: 'Host', description })),
  next,
  ...more,
});

/** Like `local`, for subtasks that go to the agent `Peer`. */
export const remote = (name, next = [], { tasks = [name], agent = 'Peer', ...more } = {}) => ({
  name,
  subtasks: tasks.map((description) => ({ agent, skill: 'skill', description })),
  next,
  ...more,
});

export const when = (condition, step) => ({ step, condition });
export const flow = (...steps) => ({ id: 'flow', name: 'Flow', steps });
