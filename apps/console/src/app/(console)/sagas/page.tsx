export { SagasPage as default } from '../../../features/sagas/sagas-page.tsx';
