export { MessagesPage as default } from '../../../features/messages/messages-page.tsx';
