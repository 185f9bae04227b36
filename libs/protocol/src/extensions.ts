export const EXTENSION_BASE = 'https://projects.tmforum.org/a2aproject/telecommunication/extensions/';

/** The URIs of the A2A-T extensions. */
export const A2atExtension = {
  task: `${EXTENSION_BASE}Task-T/v1`,
  negotiation: `${EXTENSION_BASE}Negotiation-T/v1`,
  authorization: `${EXTENSION_BASE}Authorization-T/v1`,
  notification: `${EXTENSION_BASE}Notification-T/v1`,
} as const;
