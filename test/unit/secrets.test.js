import { maskSecrets, secretsIn } from "../../server/text/secret-shapes.ts";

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
  ["mongodb://admin:p@ssw0rd@db.example.org/x", "mongodb://admin:[secret]@db.example.org/x"],
  [
    "mysql://app:%40b9Xk@db.example.org mysql://app:$3cr3t@db",
    "mysql://app:[secret]@db.example.org mysql://app:[secret]@db",
  ],
  [`printf 'a\\n${KEYS[0]}' x?key%3D${KEYS[1]}`, "printf 'a\\n[secret]' x?key%3D[secret]"],
  [`curl -H 'authorization: bearer ${random(30)}'`, "curl -H 'authorization: bearer [secret]'"],
  ["curl -u admin:hunter22 x", "curl -u admin:[secret] x"],
  ["DB_PASS=hunter22 PRIVATE_KEY=0xab12cd34", "DB_PASS=[secret] PRIVATE_KEY=[secret]"],
  ['{"password":   "hunter22"}', '{"password":   "[secret]"}'],
  ["PGPASSWORD=correcthorse psql", "PGPASSWORD=[secret] psql"],
  ["SECRET_KEY_BASE=4f9a1c77 AccountKey=Zm9v1YmFy==", "SECRET_KEY_BASE=[secret] AccountKey=[secret]"],
  [`AGE-SECRET-KEY-1${random(58).toUpperCase()}`, "[secret]"],
  [`aws configure set aws_secret_access_key ${random(40)}`, "aws configure set aws_secret_access_key [secret]"],
  ["OPENAI_KEY=abcdefghijkl db_password=swordfishes", "OPENAI_KEY=[secret] db_password=[secret]"],
  [`{"password": "Swordfish!"} PASSWORD='correct horse'`, `{"password": "[secret]"} PASSWORD='[secret]'`],
  ["mysql -u a -pS3cret; docker login -p Passw0rd", "mysql -u a -p[secret]; docker login -p [secret]"],
  ["the password is hunter22", "the password is [secret]"],
  [`-----BEGIN RSA PRIVATE KEY-----\n${random(64)}\n${random(9)}`, "-----BEGIN RSA PRIVATE KEY-----[secret]"],
])("%s is masked", (text, masked) => expect(maskSecrets(text)).toBe(masked));

test.each([
  String.raw`curl -d "{\"password\":\"S\"}"`,
  String.raw`curl -d "{\"token\": \"S\"}"`,
  "curl \\\n  -u bob:S x",
  "curl --user=bob:S x",
  "mysql -u root \\\n -pS x",
  "MYSQL_PWD=S mysql",
  "Server=a;Pwd=S ",
  "**Password:** S",
  "password:\tS",
  "password: `S`",
  "my API key is S",
  "'password' => 'S'",
  'password := "S"',
  'MAPS_KEY = "S"',
  "STRIPE_KEY: S",
  'os.environ["API_KEY"] = "S"',
  "https://S@example.org/a",
])("the value in %j is masked", (form) => {
  const filled = (value) => form.replace(/(?<![A-Z])S(?![A-Za-z])/, value);
  expect(maskSecrets(filled(random(18)))).toBe(filled("[secret]"));
});

test.each([
  "PWD=/home/me/project2 OLDPWD=/srv/app1; SORT_KEY = created_at_column",
  "postgres://postgres:postgres@localhost/db",
  "amqp://guest:guest@rabbit:5672",
  "https://user:${PASSWORD}@example.org mysql://user:password@example.org",
  "the token is missing, so set API_KEY=$KEY_2",
  "task-runner-with-a-very-long-name-in-many-words-2 hf_hub_download",
  "API_KEY=process.env.API_KEY SSH_KEY=/home/me/key; mkdir -p login; mysql -p app",
  "-----BEGIN PRIVATE KEY----- starts such a file",
  "http://localhost:3000/@me",
  "http://localhost:3000?to=me@example.org",
  "postgres://postgres:postgres@0.0.0.0/db postgres://postgres:postgres@host.docker.internal/db",
  "postgres://app:YOUR_PASSWORD_HERE@db.example.org https://x-access-token:TOKEN@github.com _authToken=YOUR_OWN_NPM_TOKEN",
  "https://app:$PASSWORD@example.org https://app:%PASSWORD%@example.org https://app:%s@example.org",
  `ghp_${"x".repeat(36)} sk-ant-api03-${"X".repeat(40)} AKIA${"X".repeat(16)}`,
  "docker run -u 1000:100000 --bypass=layer2x; git push -u origin:feature2",
])("%s holds no secret", (text) => expect(secretsIn(text)).toEqual([]));
