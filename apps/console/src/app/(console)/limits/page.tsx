export { LimitsPage as default } from '../../../features/limits/limits-page.tsx';
