export type { BacklogChanges, StoredEvent, SubscriptionClaim, SubscriptionStore } from './backlog.js';
export type { NotificationDelivery } from './notification-delivery.js';
export { StandingSubscription, type SubscriptionHealth } from './standing-subscription.js';
