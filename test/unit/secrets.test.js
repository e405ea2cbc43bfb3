import { maskSecrets, secretsIn } from "../../server/config/secret-shapes.ts";

const random = (length) => Array.from({ length }, (_, i) => "aB3dE5gH7jK9mN2pQ4sT6vW8yZ"[(i * 7) % 26]).join("");
const KEYS = [
  ...Object.entries({ ghp_: 36, sk_live_: 24, AIza: 35, "glpat-": 20, hf_: 34, npm_: 36, "sk-ant-api03-": 95 }),
  ...Object.entries({ "sk-proj-": 120, "xoxb-1234567890-": 24, github_pat_: 82, shpat_: 32, lin_api_: 40 }),
].map(([prefix, length]) => prefix + random(length));

test.each([...KEYS, `AKIA${random(16).toUpperCase()}`])("%s is certainly a key, and is masked", (key) => {
  expect(secretsIn(`é ${key}.`)).toMatchObject([{ start: 2, value: key, isCertain: true }]);
  expect(maskSecrets(`Use "${key}" and TOKEN=${key}, then stop`)).toMatch(
    /^Use "\[secret]" and TOKEN=\[secret],? then/,
  );
});

test.each([
  ["psql postgres://app:hunter2@db.example.org/x", "psql postgres://app:[secret]@db.example.org/x"],
  ["redis://:hunter2@cache", "redis://:[secret]@cache"],
  [`curl -H 'Authorization: Bearer ${random(30)}' x`, "curl -H 'Authorization: Bearer [secret]' x"],
  ["DB_PASSWORD=hunter22 make", "DB_PASSWORD=[secret] make"],
  ["login --token abc123def now", "login --token [secret] now"],
  ["the password is hunter22", "the password is [secret]"],
  [`-----BEGIN RSA PRIVATE KEY-----\n${random(64)}\n${random(9)}`, "-----BEGIN RSA PRIVATE KEY-----[secret]"],
])("%s is masked", (text, masked) => expect(maskSecrets(text)).toBe(masked));

test.each([
  "postgres://postgres:postgres@localhost/db",
  "amqp://guest:guest@rabbit:5672",
  "https://user:${PASSWORD}@example.org mysql://user:password@example.org",
  "the token is missing, so set API_KEY=$KEY_2",
  "task-runner-with-a-very-long-name-in-many-words-2 hf_hub_download",
  "-----BEGIN PRIVATE KEY----- starts such a file",
  "http://localhost:3000/@me",
])("%s holds no secret", (text) => expect(secretsIn(text)).toEqual([]));
