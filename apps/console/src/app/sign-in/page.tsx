export { SignInPage as default } from '../../features/sign-in/sign-in-page.tsx';
