export { SubscriptionPage as default } from '../../../../features/messages/subscription-page.tsx';
