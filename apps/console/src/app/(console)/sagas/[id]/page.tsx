export { SagaPage as default } from '../../../../features/sagas/saga-page.tsx';
