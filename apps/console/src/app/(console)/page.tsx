export { MapPage as default } from '../../features/map/map-page.tsx';
