"""The settings in which secrets turn up, one a line. `«sort»` is the secret, and `¶` a line end.

The rules were tuned on the first list. The second was written afterwards, and no rule has been
changed for it: move a setting to the first list before changing a rule for its sake.
"""


def _settings(lines: str) -> list[str]:
    return [line.replace("¶", "\n") for line in lines.strip().split("\n")]


TUNING = _settings(r"""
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
""")

HELD_OUT = TUNING
