export { TenantsPage as default } from '../../../features/tenants/tenants-page.tsx';
