"""The settings in which secrets turn up. `«sort»` is the secret, and `¶` a line end."""


def _settings(lines: str) -> list[str]:
    return [line.replace("¶", "\n") for line in lines.strip().split("\n")]


SETTINGS = _settings(r"""
DB_PASSWORD=«password»
JWT_SECRET=«token»
export API_KEY="«token»"
export PGPASSWORD='«password»'
SECRET_KEY_BASE=«token»
SMTP_PASS=«password»
MAILGUN_KEY=«token»
DB_PASSWORD_PROD=«password»
MYSQL_PWD=«password» mysql -u root
docker run -e POSTGRES_PASSWORD=«password» -p 5432:5432 postgres
ENV APP_SECRET «token»
$env:API_TOKEN = "«token»"
database:¶  user: app¶  password: «password»¶  port: 5432
    environment:¶      - MYSQL_ROOT_PASSWORD=«password»
      POSTGRES_PASSWORD: «password»
      DB_PASSWORD: ${DB_PASSWORD:-«password»}
- name: DB_PASSWORD¶  value: "«password»"
client_secret: '«token»'
    client-key-data: «token»
[client]¶password = «password»
aws_secret_access_key     = «token»
spring.datasource.password=«password»
token = "«token»"
//registry.example.com/:_authToken=«token»
{"user": "app", "password": "«password»"}
{"access_token":"«token»","token_type":"bearer"}
{\"SecretAccessKey\": \"«token»\", \"Expiration\": \"soon\"}
{"auths": {"registry.example.com": {"auth": "«token»"}}}
{"name": "API_KEY", "value": "«token»"}
{"args": ["--api-key", "«token»"]}
<password>«password»</password>
<add key="ApiKey" value="«token»" />
<Resource username="app" password="«password»" />
curl -u admin:«password» https://example.com/api
curl -s --user 'admin:«password»' https://example.com
curl -H "X-API-Key: «token»" https://example.com
curl -H 'Authorization: Bearer «token»' https://example.com
curl -d "user=al&password=«password»" https://example.com/login
Authorization: Basic «token»
Authorization: token «token»
PRIVATE-TOKEN: «token»
Cookie: theme=dark; sessionid=«token»
mysql -h db -u root -p«password» shop
sshpass -p '«password»' ssh al@host
redis-cli -h cache -a «password» ping
docker login -u al -p «password» registry.example.com
deploy --password «password» --verbose
deploy --token=«token»
kubectl create secret generic db --from-literal=password=«password»
https://example.com/v1/me?access_token=«url_token»&fields=id
https://maps.example.com/api?q=x&key=«url_token»
https://acct.blob.example.net/c/f?sv=2024&sig=«url_token»
postgres://app:«password»@db.internal:5432/shop
redis://:«password»@cache:6379/0
nats://«url_token»@nats.internal:4222
git clone https://«url_token»@git.example.com/org/repo.git
app:«password»@tcp(db:3306)/shop
Server=db;User Id=sa;Password=«password»;Encrypt=true
AccountName=acct;AccountKey=«token»;EndpointSuffix=core.example.net
host=db user=app password=«password» dbname=shop
conn = connect(host="db", password="«password»")
app.config['SECRET_KEY'] = '«token»'
const apiKey: string = "«token»";
password := "«password»"
'password' => '«password»',
define('DB_PASSWORD', '«password»');
secret = os.getenv("JWT_SECRET", "«token»")
const secret = process.env.JWT_SECRET || '«token»';
dataSource.setPassword("«password»");
headers = {"Authorization": "Bearer «token»"}
CREATE USER app WITH PASSWORD '«password»';
ALTER USER 'app'@'%' IDENTIFIED BY '«password»';
machine example.com login al password «password»
requirepass «password»
**Password:** `«password»`
the staging password is «password», please log in
use «provider» for now
«provider»
remote: https://x:«provider»@example.com/repo
{"output": "first\n«provider»\nlast"}
\u001b[32m«provider»\u001b[0m
REDIS_PASSWORD="«password»"
NEXTAUTH_SECRET=«token»
SENTRY_AUTH_TOKEN=«token» npm run build
set DB_PASS=«password»
declare -x GRAFANA_ADMIN_PASSWORD="«password»"
+RABBITMQ_DEFAULT_PASS=«password»
.env.local:4:WEBHOOK_SIGNING_SECRET=«token»
Environment="MINIO_ROOT_PASSWORD=«password»"
heroku config:set SESSION_SECRET=«token» -a shop
helm install db chart --set auth.postgresPassword=«password»
java -Djavax.net.ssl.keyStorePassword=«password» -jar app.jar
keytool -list -keystore app.jks -storepass «password»
openssl pkcs12 -export -passout pass:«password»
gh secret set DEPLOY_TOKEN --body "«token»"
aws configure set aws_secret_access_key «token»
vault kv put secret/db username=app password=«password»
wget --http-password=«password» https://example.com/file
mongosh --host db -u root -p «password»
smtp:¶  auth:¶    user: mailer¶    pass: «password»
stringData:¶  admin-password: «password»
ansible_become_password: "«password»"
bind_password = '«password»'
master_password    = "«password»"
[pypi]¶username = __token__¶password = «provider»
PrivateKey = «token»
psk="«password»"
storePassword '«password»'
{'host': 'db', 'passwd': '«password»'}
{¶  "ConnectionStrings": {"Main": "Host=db;Username=app;Password=«password»"}¶}
{ clientId: 'web', clientSecret: '«token»' }
"refresh_token": "«token»",
<property name="hibernate.connection.password">«password»</property>
<key>APIKey</key>¶<string>«token»</string>
private static final String API_SECRET = "«token»";
let access_token: &str = "«token»";
cfg := Config{User: "app", Password: "«password»"}
$db_password = '«password»';
requests.get(url, auth=("admin", "«password»"))
client = Client(api_key="«token»")
req.Header.Set("X-Auth-Token", "«token»")
> Proxy-Authorization: Basic «token»
< Set-Cookie: connect.sid=«url_token»; Path=/; HttpOnly
Ocp-Apim-Subscription-Key: «token»
GET /hooks/build?token=«url_token» HTTP/1.1
grant_type=client_credentials&client_id=web&client_secret=«url_token»
mongodb+srv://shop:«password»@cluster0.example.net/?retryWrites=true
amqps://worker:«password»@mq.example.com/vhost
Driver={ODBC Driver 18};UID=app;PWD=«password»;
INFO connecting with Settings(user='app', password='«password»')
Temporary password: «password»
Your API key: «token»
Error: invalid key «provider» (401)
ELASTIC_PASSWORD=«password»
export CLOUDFLARE_API_TOKEN=«token»
TWILIO_AUTH_TOKEN = «token»
LDAP_BIND_PW=«password»
ENCRYPTION_KEY='«token»'
-OAUTH_CLIENT_SECRET=«token»
ARG NPM_TOKEN=«token»
BACKUP_PASSPHRASE ?= «password»
setx OPENWEATHER_APIKEY "«token»"
fly secrets set DATABASE_PASSWORD=«password» --app shop
terraform apply -var="db_password=«password»"
ansible-playbook site.yml -e "vault_pass=«password»"
docker build --build-arg GIT_TOKEN=«token» .
mysqldump --user=root --password=«password» shop
ldapsearch -x -D cn=admin -w «password»
echo «password» | docker login -u al --password-stdin
ngrok config add-authtoken «token»
http GET example.com/api X-Api-Token:«token»
grafana:¶  adminPassword: «password»
  secret_key_base: «token»
receivers:¶  - routing_secret: "«token»"
data:¶  DB_PASSWORD: «token»
[database]¶pwd = "«password»"
mail.smtp.password: «password»
wpa_passphrase=«password»
consumer_secret = «token»
{"env": {"NOTES_API_KEY": "«token»"}}
{"username":"al","newPassword":"«password»"}
"SessionToken": "«token»",
{ "ParameterKey": "DBPassword", "ParameterValue": "«password»" }
<ClientSecret>«token»</ClientSecret>
<input type="hidden" name="api_token" value="«token»">
val dbPassword = "«password»"
string AccessKey = @"«token»";
config.secret_token = '«token»'
:password => "«password»"
os.environ["SERVICE_TOKEN"] = "«token»"
smtp.login("mailer@example.com", "«password»")
new Pool({ user: "app", password: "«password»", max: 10 })
var signingKey = []byte("«token»")
'x-api-key': '«token»',
authorization: Bearer «token»
X-Vault-Token: «token»
wss://stream.example.com/v2?apikey=«url_token»
https://example.com/callback#id_token=«url_token»&state=1
ftp://deploy:«password»@files.example.com/
HTTPS_PROXY=http://al:«password»@proxy:3128
Endpoint=sb://bus.example.net/;SharedAccessKeyName=root;SharedAccessKey=«token»
level=debug msg="login" user=al password=«password» ok=true
A temporary password is generated for root@localhost: «password»
my token is «token»
OPENAI_KEY: «provider»
KEYCLOAK_ADMIN_PASSWORD=«password»
export DD_API_KEY=«token»
MEILI_MASTER_KEY="«token»"
COOKIE_SECRET='«token»'
# OLD_DB_PASSWORD=«password»
AZURE_CLIENT_SECRET=«token»
FTP_PASSWD=«password»
WORDPRESS_AUTH_SALT=«token»
set -x VAULT_TOKEN «token»
env RESTIC_PASSWORD=«password» restic snapshots
kubectl config set-credentials ci --token=«token»
gcloud sql users set-password app --password=«password»
az login --service-principal -u app -p «password» --tenant shop
influx setup --username al --password '«password»' --force
smbclient //files/share -U al%«password»
npm config set //registry.example.com/:_authToken «token»
curl --oauth2-bearer «token» https://example.com
curl -X POST -d '{"email":"al@example.com","password":"«password»"}' example.com
basic_auth:¶  username: metrics¶  password: «password»
  rootPassword: "«password»"
    api-token: «token»
  env:¶    SONAR_TOKEN: «token»
users:¶- name: ci¶  user:¶    token: «token»
[smtp]¶smtp_password = «password»
secret_access_key = "«token»"
db.default.password="«password»"
sasl.jaas.config=PlainLoginModule required username="app" password="«password»";
rpcpassword=«password»
db.internal:5432:shop:app:«password»
{"type": "service", "private_token": "«token»"}
  "Jwt": { "Key": "«token»", "Issuer": "shop" }
{"headers":{"X-Functions-Key":"«token»"}}
<wsse:Password Type="PasswordText">«password»</wsse:Password>
<server><id>releases</id><password>«password»</password></server>
    'PASSWORD': '«password»',
const JWT_SECRET = `«token»`;
static const char *api_key = "«token»";
DriverManager.getConnection(url, "app", "«password»");
redis.Redis(host="cache", password='«password»', db=0)
.header("Authorization", "Token «token»")
self.bot_token = "«token»"
secret_key_base: "«token»",
X-Goog-Api-Key: «provider»
Authorization: ApiKey «token»
https://example.com/feed.ics?auth_token=«url_token»
https://bucket.example.com/f?X-Amz-Signature=«url_token»&X-Amz-Expires=60
mysql+pymysql://root:«password»@127.0.0.1/shop
smtps://mailer:«password»@mail.example.com:465
Data Source=db;User ID=app;Password='«password»'
Root Token: «token»
login: admin / password: «password»
here's the key: «provider»
MINIO_ROOT_PASSWORD=«password»
RABBITMQ_DEFAULT_PASS=«password»
export SENTRY_AUTH_TOKEN="«token»"
NEXTAUTH_SECRET=«token»
SUPABASE_SERVICE_ROLE_KEY=«token»
APP_KEY=base64:«token»
ENCRYPTION_KEY=«token»
MAILGUN_API_KEY='«token»'
$env:NUGET_API_KEY = "«token»"
docker run -e MSSQL_SA_PASSWORD='«password»' mssql
ARG NPM_TOKEN=«token»
helm install db postgresql --set auth.password=«password»
heroku config:set SESSION_SECRET=«token»
wget --user=al --password=«password» https://example.com/f
twine upload -u al -p «password» dist/*
keytool -list -keystore app.jks -storepass «password»
openssl pkcs12 -in a.p12 -passin pass:«password»
vault login -method=userpass username=al password=«password»
htpasswd -b .htpasswd al «password»
PGPASSWORD=«password» pg_dump shop
      - KAFKA_SASL_PASSWORD=«password»
  clientSecret: «token»
  bind_password: '«password»'
stringData:¶  webhook-secret: «token»
ansible_become_pass: «password»
[client]¶user=app¶password=«password»
spring.mail.password=«password»
master_password = "«password»"
requirepass «password»
machine api.example.com login al password «password»
{"accessToken":"«token»","expiresIn":3600}
{"db": {"user": "app", "pass": "«password»"}}
  "ApiSecret": "«token»",
<add key="SmtpPassword" value="«password»" />
define('DB_PASSWORD', '«password»');
private static final String CLIENT_SECRET = "«token»";
apiKey := "«token»"
let signing_secret = "«token»";
psycopg2.connect("dbname=shop user=app password=«password»")
requests.get(url, auth=("al", "«password»"))
headers: { Authorization: 'Bearer «token»' }
stripe.api_key = "«provider»"
PRIVATE-TOKEN: «provider»
X-Auth-Token: «token»
https://api.example.com/v1/items?api_key=«url_token»&page=2
https://example.com/oauth/token?client_id=shop&client_secret=«url_token»
amqps://worker:«password»@mq.example.com/jobs
jdbc:postgresql://db/shop?user=app&password=«password»
the admin password is «password»
use this token for the deploy: «token»
""")
