export { SwitchesPage as default } from '../../../features/switches/switches-page.tsx';
