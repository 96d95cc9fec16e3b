import { execFileSync } from 'node:child_process';

let made: { cert: string; key: string } | undefined;

/** A certificate for the loopback address, signed by itself. */
export function certificate(): { cert: string; key: string } {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -keyout - -subj /CN=test';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'];
  if (!made) {
    const pem = execFileSync('openssl', [...request.split(' '), ...names], { encoding: 'utf8', stdio: 'pipe' });
    const [key, cert] = pem.split(/(?=-----BEGIN CERTIFICATE)/);
    made = { cert, key };
  }
  return made;
}
