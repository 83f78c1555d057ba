export { BreakersPage as default } from '../../../features/breakers/breakers-page.tsx';
