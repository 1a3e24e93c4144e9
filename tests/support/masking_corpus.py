"""Text as a debugger shows it, model-labelled as ordinary or as holding a made-up secret."""

ORDINARY = r"""
first_pass = "constant folding"
second_pass = 'dead-code-elimination'
render_pass = "shadow"
NUM_PASS=17
N_PASS=3
current_pass: 'mem2reg'
opt_pass = "loop-unroll-4"
low_pass = "butterworth"
high-pass: 440
boarding_pass = 'BA117-23C'
day_pass = "adult"
must_pass = "lint, tests"
TESTS_PASS=1042
bypass = 'on'
compass = "north-east"
passes = ['inline', 'gvn', 'licm']
passenger = "Ada Lovelace"
passport_no = "X1234567"
OLD_PWD=/home/ada/src
start_pwd = '/srv/app'
PWD=/var/www/html
{"password": "This field is required."}
{'password': ['Too short.']}
{"password": "must be at least 8 characters"}
{"password": "Passwords do not match"}
errors = {'new_password': 'Enter a new password'}
{"password": "Password"}
{"confirm_password": "Confirm password"}
{"password": "string"}
{"password": "required"}
{"password": "********"}
{"password": null}
{"password": "Dieses Feld ist erforderlich."}
forgot_password = "/accounts/forgot/"
reset_password: 'auth/reset.html'
change_password = "change-password-view"
has_password = 'yes'
USE_PASSWORD=1
show_password: "toggle"
password = ''
password = None
password: str
password: Optional[str] = None
connect(user=user, password=password)
password = args.password
password = getpass.getpass()
password = os.environ["DB_PASSWORD"]
password = request.form.get("password")
if password == other:
const password = req.body.password;
password := os.Getenv("PASSWORD")
let password = read_line()?;
password: process.env.DB_PASSWORD,
self.password = password
PASSWORD=$DB_PASSWORD
PASSWORD=${DB_PASSWORD}
password: "{{ vault_password }}"
password = "<your password>"
"password=%s" % value
f"password={password}"
password_hash = 'pbkdf2_sha256$600000$abc'
password_length = 12
password_file = "/run/secrets/db"
min_password_length: 8
PASSWORD_FIELD = "pw"
Enter password:
password = getpass.getpass('Password: ')
def ask(prompt="Password: ", stream=None):
print("password: " + "*" * len(typed))
Invalid password: try again
<input type="password" name="password">
fields = ["username", "password", "email"]
fields = ("username", "password")
fields = ("password", "email")
exclude = ["password", "last_login", "groups"]
fields = ('password', 'password2')
permit(["password", "password_confirmation"])
getattr(user, "password", None)
data.get("password", "")
choices = [("password", "Password"), ("sso", "Single sign-on")]
('password', 'This field is required.')
parser.add_argument("--password", help="the account's password")
parser.add_argument("--password", "-p")
usage: tool [--password PASSWORD] [--user USER]
error: --password is required
error: the --password option needs a value
  --password    read it from the terminal
tool --password-file /run/secrets/db
tool --password-stdin registry
psql --no-password orders
tool --password $DB_PASSWORD
tool --password --verbose
tool --token-limit 4096
tool --max-tokens 100000
tool --secret id=npm,src=.npmrc
tool --pass inline
tool --private-key ~/.ssh/id_ed25519
['tool', '--credentials', './service-account.json']
['train.py', '--pad-token', '<pad>', '--epochs', '10']
PAD_TOKEN = "[unused99]"
EOS_TOKEN = "<|endoftext|>"
UNK_TOKEN = '[UNK]'
START_TOKEN = "startofseq1"
MASK_TOKEN = "<extra_id_0>"
IMAGE_TOKEN = "image_patch_32"
DEFAULT_TOKEN = 'IDENTIFIER_LITERAL'
eos_token_id = 50256
token = "IDENT"
token = '3.14159'
token: str = 'LEFT_PARENTHESIS_OR_BRACKET'
token = Token(type='NAME', string='total')
token = "getElementById2"
token = '550e8400-e29b-41d4-a716-446655440000'
tokens = ['the', 'quick', 'fox']
next_token = "Ġworld"
next_page_token = "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"
cancellation_token = CancellationToken(cancelled=False)
max_tokens=100000
tokenizer = "bert-base-uncased"
token_type = "Bearer"
Unexpected token: ';'
SyntaxError: Unexpected token '<', "<!DOCTYPE "... is not valid JSON
csrf_token = None
access_token = response.json()["access_token"]
refresh_token: string;
grant_type=refresh_token&scope=read
("token", "IDENT")
('token', 'NUMBER')
"sk-2024-blue-large-0001"
sku = 'sk-1001-red-small-0042'
locale = "sk-SK"
"sk-learn-is-a-library-for-2-things"
task-1234567890123456789012
disk-0123456789abcdef0123
"Basic HTML5-compatible page"
Basic authentication failed
Basic RS232/RS485-adapter
plan = "Basic 2024-subscription"
WWW-Authenticate: Basic realm="staff"
Bearer token_is_missing_here
Bearer RFC6750-compliant tokens
Authorization: Bearer <token>
f"Bearer {token}"
authorization = "required"
authorization: 'pending review'
credentials: "same-origin"
credentials: 'include'
credentials = "/etc/app/service-account.json"
GOOGLE_APPLICATION_CREDENTIALS=/home/ada/keys/project-1234.json
secret = 42
secret = 'the cake is a lie'
secret = "word"
secret_name = "prod/orders/db"
secretary = "Grace Hopper"
client_secret = settings.CLIENT_SECRET
SECRET_KEY = env("SECRET_KEY")
api_key = None
api_key = "<API_KEY>"
api_key: "${API_KEY}"
api_key_header = "X-Api-Key"
private_key = "~/.ssh/id_ed25519"
private_key = 'certs/server2024.pem'
public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5"
-----BEGIN PUBLIC KEY-----
-----BEGIN CERTIFICATE-----
key = '64063'
key = 'da39a3ee5e6b4b0d3255bfef95601890afd80709'
primary_key = "order_id"
foreign_key = 'customer_2024_id'
sort_key = "2024-01-15T10:30:00Z"
cache_key = "user:1234:profile:v2"
partition_key = 'tenant-0042'
idempotency_key = "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d"
s3_key = "uploads/2024/01/report.pdf"
accessKey = "s"
hotkey = "Ctrl+Shift+P"
monkey = "capuchin"
http://localhost:8000/a@b
https://example.com:8443/path?x=1
ssh://git@example.com:22
postgres://app@db/main
postgres://app:${PASSWORD}@db/main
redis://cache:6379/0
mailto:ada@example.com
git@example.com:team/repo.git
https://example.com/@ada/posts
file:///C:/Users/ada/app.py
commit = 'e83c5163316f89bfbde7d9ab23ca2e25604af290'
digest = 'sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822c'
etag = 'W/"33a64df551425fcc55e4d42a148795d9f25f89d4"'
request_id = "req_8Hq2Lx0Zp4Tn7Vb1Kd9Wm3"
customer = "cus_NffrFeUfNV2Hib"
data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
trace_id = '4bf92f3577b34da6a3ce929d0e0e4736'
npm_config_cache=/home/ada/.npm
npm_package_version=1.2.3
model = "hf_model_2024_checkpoint_final"
region = "ASIA"
zone = 'ASIA-SOUTHEAST1-B'
name = "AKIAMA"
ghost_writer = "anonymous"
eye_colour = "eyJ"
xoxo = "hugs-and-kisses-2024"
pypi-mirror = "internal"
session = <Session id=12 user='ada'>
session_id = 12345678
auth = "oauth2"
author = "Ursula K. Le Guin"
0x7ffd5e8c "hello, world"
Config { user: "ada", password: None, retries: 3 }
main.Login {User: "ada", Password: ""}
#<User id: 1, password: [FILTERED]>
User(name='ada', password=SecretStr('**********'))
5 passed, 1 failed in 0.42s
--- PASS: TestLogin (0.00s)
test_reset_password: PASSED
test_login.py::test_wrong_password PASSED
PASS_RATE=0.93
forward_pass = "ok"
fast_pass: "disabled"
n_pass_filters = 4
season_pass = 'gold-2025'
band_pass = [300, 3400]
{"password": "Mindestens 8 Zeichen"}
{"password": ["This password is too common."]}
{"password": "Le mot de passe est obligatoire"}
{"old_password": "Your old password was entered incorrectly."}
password_changed_at = '2025-03-01T09:00:00'
password_policy = "strict"
password_reset_url = "https://example.com/reset"
password_input = driver.find_element(By.ID, "password")
user.set_password(raw_password)
check_password(password, user.password)
password = form.cleaned_data["password"]
password: z.string().min(8),
password: { type: String, required: true },
Password string `json:"password"`
pub password: String,
validates :password, presence: true
label = "Password:"
FATAL: password authentication failed for user "app"
Access denied for user 'root'@'localhost' (using password: YES)
KeyError: 'password'
TypeError: login() missing 1 required positional argument: 'password'
SELECT id, password FROM users WHERE name = ?
UPDATE users SET password = ? WHERE id = ?
UPDATE users SET password = :password WHERE id = :id
columns = ['id', 'password', 'created_at']
BOS_TOKEN = "<s>"
SEP_TOKEN = '</s>'
NEWLINE_TOKEN = "<0x0A>"
stop_token = "<|im_end|>"
token = 'while'
token = "1e-9"
token = '##ization'
token_count = 18234
last_token = <Token COMMA ','>
Token(kind=STRING, text='"hello"', line=12)
expected token: RBRACE
Token expired 300 seconds ago
token_url = "https://example.com/oauth2/token"
token_endpoint: '/v1/oauth/token'
access_token_ttl = 3600
refresh_token = None
api_key_id = "key_2025_01"
api_key = os.environ.get("API_KEY")
API_KEY=your-api-key
secret_santa = "Bob"
secret_number = 7
secrets = <module 'secrets'>
secretKeyRef: {name: db, key: url}
secret = generate_secret(32)
credentials = Credentials(scopes=['read'])
credentials: 'omit'
authorization_code_flow = True
authorization: 'denied'
access_key = "public"
signing_key = load_key(path)
master_key = None
routing_key = 'orders.created.v2'
object_key = "backups/2025-01-31/db.sql.gz"
i18n_key = 'errors.login.locked'
api_version = '2024-06-20'
sku = "sk-shoes-42-black"
item = 'SK-2025-XL-000123'
plan = "Basic plan, billed monthly"
Basic Latin-1/UTF-8 conversion
bearer = "Jane Doe"
https://example.com:443/users/ada@example.com
amqp://mq.internal:5672/vhost
mongodb://db0:27017,db1:27017/?replicaSet=rs0
curl -X POST https://example.com/login -d @body.json
mysql -u root -p orders
mysql --port 3306 --host db
docker run -p 8080:80 web
sessionid=None
uuid = 'f47ac10b-58cc-4372-a567-0e02b2c3d479'
token = 'NUMBER'
tokens = ['def', 'main', '(', ')']
max_tokens = 4096
{'prompt_tokens': 812, 'completion_tokens': 64}
token_type = 'Bearer'
next_token = Token(kind='STRING', text='"abc123XYZ"')
cancel_token = <CancellationToken cancelled=False>
csrf_token_name = 'csrfmiddlewaretoken'
token_url = 'https://auth.example.com/oauth2/token'
EOS_TOKEN = '<|endoftext|>'
IMAGE_TOKEN = '<image_placeholder_0>'
design_token = 'color-primary-500'
sync_token = '2024-05-01T10:00:00Z'
primary_key = 'order_id'
sort_key = 'created_at#2024-01-05'
cache_key = 'user:1042:profile:v3'
partition_key = 'tenant-7f3a'
idempotency_key = 'order-1042-retry-2'
public_key_path = '/etc/ssh/ssh_host_ed25519_key.pub'
s3_key = 'uploads/2024/05/IMG_2041.jpg'
api_key_header = 'X-API-Key'
api_key = os.environ["OPENAI_API_KEY"]
api_key: str | None = None
api_key = settings.STRIPE_API_KEY
api_key = 'YOUR_API_KEY_HERE'
secret_name = 'prod/payments/stripe'
secret = 'projects/123/secrets/db-password/versions/4'
secretary = 'Miss Moneypenny'
secret_number = 42
secret_word = 'giraffe'
existingSecret: postgres-credentials
credentials = 'same-origin'
credentials = <google.auth.credentials.AnonymousCredentials object>
authorization = 'pending_manager_approval'
Authorization: required
password_min_length = 12
password_hasher = 'argon2id'
password = request.form['password']
password = models.CharField(max_length=128)
password: SecretStr
def login(user, password=None):
if password == confirm_password:
{'password': ['Ensure this value has at least 8 characters.']}
{'password': 'Passwort ist zu kurz'}
{'loc': ('body', 'password'), 'msg': 'field required'}
fields = ('username', 'password', 'email')
exclude = ['password', 'last_login']
list_display = ('password', 'is_staff')
Password:
FATAL:  password authentication failed for user "app"
error: the following arguments are required: --password
usage: db [-h] [--password PASSWORD] [--token TOKEN]
  --password TEXT  The database password
docker login --password-stdin
POST /accounts/password/reset/ 302
tests/test_auth.py::test_wrong_password PASSED
test_reset_password: ok
check_password: 0.214s
PasswordAuthentication no
forward_pass = 'fp16-autocast'
final_pass = "Cleanup2024"
ski_pass = 'ALP-7731-X'
user_pass_rate = 0.93
Unexpected token: RBRACE
invalid token: expired
Bearer of bad news
Basic Auth is disabled for this route
plan = 'Basic 2024-Annual-Plan'
sku = 'sk-1180-red-medium-0042'
locale = 'sk-SK'
model = 'sk-learn-random-forest-v2'
region = 'ASIAPACIFIC'
hf_model = 'hf_bert_base_uncased'
npm_config_cache=/home/app/.npm
sha = '3f786850e387550fdab836ed7e6dc881de23001b'
etag = 'W/"5e15153d-120f"'
request_id = 'req_8Hq2LmZx91TbV4nK'
url = 'https://example.com:8443/users/@ada'
remote = 'ssh://git@example.com:22/app.git'
dsn = f'postgres://{user}:{password}@{host}/app'
mysql -h db -P 3306 -u app -p
curl -u "$USER:$PASS" https://example.com
OLDPWD=/home/app/src
password=None, names=["ada", "grace"]
password = Column("pw", String(128))
password = CharField("Kennwort", max_length=128)
password: Option<String>,
password.len() = 1024
{'password': [], 'user': 'ada'}
{'password': {'type': 'string', 'minLength': 8}}
password: ["can't be blank"]
tokens=[Ident("total"), Number(1000)]
api_key=Some("")
api_key = Some(load("production-settings.toml"))
passwords = 2048
"{\"password\":\"This field is required.\",\"user\":\"ada\"}"
""".strip().splitlines()

# Put together here, so that no scanner takes this file for a leak.
MIXED = "Zq7Xw2Lm9Rt4Vb6Nk1Hs8Jd3Fg5Pc0Ya7Ue2"
HEX = "9c1f04be77a2d3586e0b41fa2c9d7e35"

# A secret in a wrapper, in a list, or in a string inside a string.
WRAPPED = r"""
{api_key=Some("@@"), port=80}
cfg.api_key.as_ref().unwrap() = "@@"
{["password"]=String("@@"), ["user"]=String("ada")}
api_key=Ok(Some(Key("@@")))
password={inner_secret="@@"}
{api_key: ['first-key-0001', '@@']}
api_key = (1) ['@@']
api_keys = ['@@']
{'password': ('@@',)}
password = Safe('@@')
Password: interface {}(string) "@@"
{Password: *"@@"}
password=-> "@@"
body = "{\"user\":\"ada\",\"password\":\"@@\"}"
body = "{\"password\": [\"@@\"]}"
log = "{\"body\":\"{\\\"api_key\\\":\\\"@@\\\"}\"}"
text = '{\'password\': \'@@\', "a": 1}'
argv = "[\"--password\", \"@@\"]"
""".strip().splitlines()

# Each is a text with @@ where the secret goes, and the secret.
SECRETS = [
    ("password = '@@'", "hunter2"),
    ("password = '@@'", "correct horse battery staple"),
    ("password = '@@'", "$uperS3cret!"),
    ("password = '@@'", "%Tr0ub4dor&3"),
    ("passwd: '@@'", "letmein"),
    ('passphrase = "@@"', "purple monkey dishwasher"),
    ('{"user": "ada", "password": "@@"}', "Winter2024!"),
    ("{'new_password': '@@'}", "n3w-Pa55"),
    ('{ dbPassword: "@@" }', "s3cr3t"),
    ('Config { password: "@@", retries: 3 }', "opensesame"),
    ('main.Login {User: "ada", Password: "@@"}', "qwerty123"),
    ('{:password=>"@@"}', "iloveyou"),
    ("DB_PASSWORD=@@", "letmein"),
    ("PGPASSWORD=@@ psql orders", "pg-4dmin"),
    ("DB_PASS=@@", "swordfish"),
    ("SMTP_PASS=@@", "mailer17"),
    ("MYSQL_PWD=@@", "rootroot"),
    ("vault_pass = '@@'", "x9Kq2mVz7Lp4"),
    ("password: @@", "hunter2!"),
    ("password: @@", "letmein"),
    ("Server=db;User Id=sa;Password=@@;", "Sq1server"),
    ("host=db user=app password=@@ dbname=x", "pa55word9"),
    ("/login?user=ada&password=@@", "letmein"),
    ("tool --password @@ --verbose", "hunter2"),
    ("tool --password @@", "letmein"),
    ("tool --password=@@", "letmein"),
    ("tool --db-password '@@'", "two words"),
    ("keytool -password @@", "changeit"),
    ("tool --api-key @@", HEX),
    ("tool --token @@", HEX),
    ("tool --client-secret @@", MIXED),
    ("['tool', '--password', '@@', '-v']", "hunter2"),
    ('["tool","--token","@@"]', MIXED),
    ("mysql -u root -p@@ orders", "hunter2"),
    ("curl -u ada:@@ https://example.com", "hunter2"),
    ("('password', '@@')", "hunter2"),
    ("[('user', 'ada'), ('password', '@@')]", "letmein"),
    ('["api_key", "@@"]', HEX),
    ("(b'authorization', b'Bearer @@')", MIXED),
    ("(b'x-api-key', b'@@')", HEX),
    ('os.getenv("DB_PASSWORD", "@@")', "fallback9"),
    ("auth=('ada', '@@')", "hunter2"),
    ("postgres://app:@@@db/main", "hunter2"),
    ("redis://:@@@cache:6379", "r3dis"),
    ("amqp://guest:@@@mq/", "rabbit%21"),
    ("https://ada:@@@example.com/repo.git", MIXED),
    ("Authorization: Bearer @@", MIXED),
    ("Authorization: Bearer @@", HEX),
    ("{'Authorization': 'Basic @@'}", "YWRhOmh1bnRlcjI="),
    ("Authorization: Token @@", HEX),
    ("X-Api-Key: @@", HEX),
    ("Cookie: sessionid=@@", HEX),
    ("api_key = '@@'", MIXED),
    ('apiKey: "@@"', HEX),
    ("SECRET_KEY = '@@'", "django-insecure-4k!x9#q2$w"),
    ("JWT_SECRET=@@", "change-me-in-production"),
    ("client_secret=@@&grant_type=code", MIXED),
    ("aws_secret_access_key = @@", MIXED + "/K7m"),
    ("AccountKey=@@;", MIXED + "=="),
    ("encryption_key = b'@@'", HEX),
    ("access_token = '@@'", HEX),
    ("SERVICE_TOKEN=@@", HEX),
    ("token = '@@'", MIXED),
    ("token = '@@'", HEX),
    ("key = '@@'", MIXED),
    ("sent @@", "AKIA" + MIXED.upper()[:16]),
    ("sent @@", "ghp_" + MIXED),
    ("sent @@", "glpat-" + MIXED[:20]),
    ("sent @@", "xoxb-" + "1234-5678-" + MIXED),
    ("sent @@", "sk-" + MIXED),
    ("sent @@", "sk-" + HEX),
    ("sent @@", "sk-ant-" + "api03-" + MIXED),
    ("sent @@", "sk_live_" + MIXED),
    ("sent @@", "AIza" + MIXED),
    ("sent @@", "hf_" + MIXED),
    ("sent @@", "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0." + MIXED),
    ("'-----BEGIN " + "PRIVATE KEY-----\\n@@\\n'", MIXED),
    ("<password>@@</password>", "hunter2"),
    ("admin_password = '@@'", "Adm1n!2025"),
    ('"databasePassword": "@@"', "tulip-orbit-9"),
    ("POSTGRES_PASSWORD: @@", "s3cr3tpw"),
    ("spring.datasource.password=@@", "Pa55word"),
    ("export REDIS_PASSWORD='@@'", "r3d1s pass"),
    ("Settings(db_password='@@', debug=True)", "qazwsx"),
    ("pwd = '@@'", "hunter2"),
    ("pw='@@'", "hunter2"),
    ("docker login -u ada -p @@ registry", "hunter2"),
    ("sshpass -p @@ ssh host", "hunter2"),
    ("['psql', '--password=@@']", "hunter2"),
    ("CREATE USER app WITH PASSWORD '@@'", "hunter2"),
    ("mongodb+srv://app:@@@cluster0.example.com/db", "M0ng0pw"),
    ("jdbc:mysql://db/app?user=root&password=@@", "r00tpw"),
    ("STRIPE_SECRET_KEY=@@", "sk_test_" + MIXED),
    ("GITHUB_TOKEN=@@", "gho_" + MIXED),
    ("webhook_secret: '@@'", HEX),
    ("{'x-auth-token': '@@'}", HEX),
    ("refresh_token='@@'", MIXED),
    ("https://example.com/v1/items?api_key=@@&page=2", HEX),
    ("https://example.com/v1/items?token=@@", MIXED),
    ("{'Proxy-Authorization': 'Basic @@'}", "cHJveHk6czNjcjN0cHc="),
    ("APP_KEY=base64:@@", MIXED + "="),
    ("consumer_secret = '@@'", MIXED),
    ("private_key: '@@'", "0x" + HEX + HEX),
    ("Settings(debug=False, db_password='@@')", "tiger-lily9"),
    ("{'USER': 'app', 'PASSWORD': '@@', 'HOST': 'db'}", "pgpass123"),
    ("environ({'PGPASSWORD': '@@'})", "s3cretpg"),
    ("MYSQL_ROOT_PASSWORD: @@", "r00tpw99"),
    ("spring.datasource.password=@@", "Spr1ngPw"),
    ("host=db user=app password=@@ sslmode=require", "Xk29fjw1"),
    ("Server=db;Uid=sa;Pwd=@@;", "Str0ng!Pw"),
    ("['psql', '--password=@@']", "hunter22"),
    ("['deploy', '--api-key', '@@']", HEX),
    ("['cli', '--client-secret', '@@']", MIXED),
    ("redis-cli -a @@ ping", "r3d1sPw77"),
    ("redis://:@@@cache:6379/0", "r3d1sPw77"),
    ("amqps://svc:@@@mq.example.com/vhost", "Rabb1tPw"),
    ("[('user', 'ada'), ('passwd', '@@')]", "opensesame"),
    ("[(b'authorization', b'Bearer @@')]", MIXED),
    ("[('X-Api-Key', '@@')]", HEX),
    ("b'username=ada&password=@@'", "Winter2024"),
    ("HTTPBasicAuth(username='ada', password='@@')", "swordfish"),
    ("auth = ('ada', '@@')", "swordfish7"),
    ("SECRET_KEY = '@@'", "django-insecure-x7!k2#m9$q4w8e1r5t3y6u0i"),
    ("JWT_SECRET=@@", HEX),
    ("aws_secret_access_key = @@", MIXED + "/K7M"),
    ("webhook_secret: '@@'", HEX),
    ("{'id_token': '@@'}", MIXED),
    ("GITHUB_TOKEN=@@", HEX),
    ("token = '@@'", HEX + "a1b2c3d4"),
    ("PRIVATE-TOKEN: @@", MIXED[:20]),
    ("//registry.example.com/:_authToken=@@", MIXED),
    ("https://files.example.com/a.txt?sv=2024&sig=@@", MIXED),
    ("pwd = '@@'", "Tr0ub4dor"),
    *((text, HEX) for text in WRAPPED),
    ("{password: @@}", "4821"),
    ("password=Some(@@)", "48213377"),
]
