"""How common a word is in talk with a coding agent, which a small store's counts cannot tell."""

from functools import cache
from typing import Literal

from ...projections.fulltext.schema import analyzer
from ...projections.fulltext.tokens import STOPWORDS

Commonness = Literal["filler", "everyday", "familiar", "special"]

_EVERYDAY_DIGITS_MAX = 3

# Any prompt may have these, whatever it is about.
_FILLER = """
able above actually add ago ahead almost alone along already alright always another anybody anyone
anything anyway anywhere aren around ask away back bad basically below best better big bit cannot
change check code come cool couldn course currently didn different doesn don down easy eight either
else enough even ever every everybody everyone everything everywhere exactly example explain few
file find fine first five fix four function further get give go goes going gone good got great guess
happen hasn haven hello help hey hi idea instead isn keep kind know last later least less let like
little look lot made make many maybe mean need never new next nice nine no nobody none nothing now
off often oh ok okay one ones out over per perhaps please pretty probably problem put quick quite
rather really right run said say see seem seen seven show shouldn since six somebody someone
something sometimes somewhere soon sorry start still stuff sure take tell ten thank thing think
though thought three time today told took try two under up use used using usual via want wasn way
well went whatever whenever whether within without won work wouldn write written wrong wrote yeah
yep yes yet
一下 一个 一些 不是 不要 为什 什么 他们 代码 你们 使用 修改 函数 可以 可能 因为 如何 如果 已经 帮我
应该 怎么 我们 所以 文件 时候 是否 没有 然后 现在 继续 谢谢 这个 这些 这样 这里 还是 那个 问题 需要
"""

# Two of these may meet by chance; a phrase of them, or several, seldom do.
_ENGLISH = """
accept access account across act action active address advice affect afternoon age agree allow
amount answer appear apply approach area arrive attempt available average avoid bar base basic
become begin behind believe belong beside black blank block blue board body book border bottom box
break bring broke broken brought build built business busy buy call came car card care careful carry
case catch cause center centre certain chance character chart cheap child children choice choose
chosen circle city clean clear clock close cold collect color colour combine common company compare
complete confirm connect consider contain content continue control copy corner correct cost count
country cover create cross current customer cut daily dark date day dead deal decide deep depend
describe design detail differ difference difficult direct document door double draft draw drive
drop early edge effect empty end engineer english enter entire equal evening event exact except
exist expect extra face fact fail failure fall false family far fast faster feel fill final finish
fit flat flow follow food foot force forget form forward found free fresh friday friend front full
fun future game general generate gray green grey ground group grow half hand handle happy hard head
hear heavy held hide high history hit hold home hope hour house huge human image important improve
include increase information inside interest issue item job join jump just key language large late
latest lead learn leave left length letter level life light limit line link list listen live load
local long longer lose lost loud low lower main major manage manual mark match matter measure meet
member mention message middle mind minute miss mistake mode model moment monday money month morning
move music name natural near necessary night noise normal note notice number offer office old older
open option order original outside own owner page paper part particular pass past pay people person
phone pick picture piece place plain plan play player point position possible power prefer prepare
present press prevent previous price print private process produce product program progress project
proper provide public pull purpose push quality question quiet raise random range rate reach read
ready real reason receive recent record red reduce regular remain remember remove repeat replace
reply report require rest result review road role room round rule safe saturday save scale score
screen search second section select send sense sent separate serve set several shape share short
side sign similar simple single sit site size skip sleep slow small smaller sort sound source space
speak special speed spend split stand standard state stay step stop store story straight strange
strong study style subject success suggest summary sunday support suppose switch system table talk
target task team term text thin third thousand thursday tiny tip title together tomorrow top topic
total touch track train translate tree true tuesday turn twice twenty type understand unit unless
useful value various view visit wait walk watch water wednesday week weekend weight white whole wide
window wish wonder word world worse worth year yesterday zero hundred million
"""

_PROGRAMMING = """
abstract algorithm api app append application arg argument array assert assign async attribute await
backend bash batch behavior behaviour binary bool boolean branch browser buffer bug button byte
cache callback char class cli click client column command comment commit compile compiler component
compute condition config configuration console const constant constructor context convert counter
cpu crash css csv cursor data database debug declare def default define delete dependency dev
developer dict dictionary diff directory disable disk display doc documentation download duplicate
dynamic edit editor element email enable engine entry enum env environment error exception execute
exit export expression extension extract feature fetch field filter flag float folder font format
frame framework frontend git global graph handler hash header helper hook host html http https icon
id implement implementation import index init initial inline input insert install instance int
integer interface internal invalid iterate java javascript js json label layer layout lib library
lint linter lock log logic loop machine map max memory menu merge method min mobile mock module
native nested network node null numeric object operation operator optimise optimize output package
panel param parameter parse parser patch path pattern performance platform plugin pointer port post
pr production profile promise prompt property py python query queue raw recursive refactor
reference regex release rename render repo repository request reset resolve resource response
restart retry return revert root route row runtime sample schema scope script self server service
session setting setup shell signature snippet spec sql src stack statement static status std storage
str stream string struct structure submit suite symbol sync syntax tab tag template temporary
terminal test thread throw timeout token tool trace traceback ts typescript typo ui undefined undo
update upgrade upload url user util utility valid validate var variable vector verify version void
warning web widget wrap wrapper xml yaml
功能 变量 参数 实现 报错 接口 数据 方法 服务 测试 添加 用户 系统 返回 运行 配置 错误 项目
"""

# Known to everybody, but they do say something of the subject.
_FAMILIAR = """
abandon absolute abuse accident accurate achieve adapt adjust admin advance advantage agent alert
align alive alternative analyse analysis analyze android angle animal announce annual anonymous
apart apple approve architecture archive argue arm arrange arrow art article artist aspect assist
assume attach attack attention audience author auto automatic aware background backup backward
balance ball band bank battery bear beat beautiful bed benefit beyond bind bird birth blame blind
blog boot boss bother bound boundary brain brand brief bright broad budget bulk bullet bump bundle
burn calculate calendar calm camera campaign cancel candidate capacity capital capture cat category
cell chain chair challenge channel chapter chat chrome chunk claim classic clever climb clone cloud
club clue coffee collapse colleague collision comfortable commercial communicate community compact
compatible compete complain complex compose compress computer concept concern conclude concurrent
conflict confuse consistent constraint construct consume contact container contract contrast
contribute convention conversation cook core corrupt coverage crazy credit critical crowd culture
curious curve custom cycle damage danger dashboard deadline debate decision decline decode decrease
delay deliver demand demo deny department deploy deprecate depth derive desk desktop destroy detect
determine develop device diagram dialog die digit digital dimension dinner dirty disappear discover
discuss dispatch distance distribute divide dog domain dot doubt drag drain dream drift drink driver
dry due dump duration early earth eat economy education efficient effort embed emit employee encode
encourage endpoint energy enforce enjoy ensure equivalent escape essential establish estimate
evaluate eventually evidence exceed excellent exchange exclude exclusive exercise expand expensive
experience experiment expert expire explicit explore expose extend external eye factor factory fair
fake familiar family fan farm fault favour fear feed feedback fight figure film finance fire firm
flash flexible flip floor fly focus fold footer foreign fork formal formula fraction freeze frequent
fruit gain gap garden gather generic gift glass goal gold grab grade grant graphic grid guarantee
guard guest guide habit hang hardware harm health heap heart heat height hidden highlight hint hire
hole holiday horizontal hot hotel hover identical identify identity ignore illegal imagine immediate
impact incorrect indent independent indicate individual industry infinite influence inform inherit
inject inner inspect instant instruction integrate intend interact interrupt interval interview
introduce investigate invite invoke involve isolate jargon judge junior keyboard kick kid kill
kitchen knowledge lack land laptop launch law lazy leak legacy legal lesson license lift linear
linux literal locate login lookup loose love luck lunch mac magic mail maintain manager map margin
market mask massive master material math matrix maximum meaning mechanism media medium mess metadata
metric mid minimum minor mirror mix modern modify monitor mount mouse movie multiple multiply
mutable narrow nation navigate neat negative neighbour news noisy notify novel observe obvious occur
odd official offset online opinion opposite optional ordinary organise organize origin outer outline
overall overflow overlap overnight override overview overwrite pack pad paint pair palette paragraph
parallel parent park partial partner party password paste pause peak peer percent perfect perform
period permanent permission persist personal phase photo phrase physical pie pin pipe pipeline pixel
plant plot plus policy polish polite poll pool poor pop popular portion positive potential practice
precise predict prefix pressure preview primary principle prior priority procedure professional
promote proof propose protect protocol prove publish pure purchase quarter quit quote race rain rank
rare ratio react reader rebuild recipe recognise recommend recover redirect redundant reflect
refresh refuse regard region register reject relate relative relevant reliable reload rely remind
remote rent repair represent reproduce research reserve resize respect respond responsible restore
restrict resume retain retrieve reuse reveal reverse rewrite rich rid ring rise risk robot robust
roll rotate rough routine rush sale scan scenario scene schedule school science scratch screenshot
scroll sea seat secret secure seed seek segment sell senior sensitive sentence sequence serial
series serious severe shadow shall shape sharp sheet shift ship shop shortcut shrink shut signal
significant silent simplify simulate situation sketch skill slice slide slight slot smart smooth
social socket soft software solid solution solve song spare specific specify spell spin spirit sport
spot spread spring square stable staff stage stale star steady stick stock strategy street stress
stretch strict strip stub stuck student submit subset substitute succeed sudden suffix suit sum
summarise summarize summer sun supply surface surprise survey suspect swap symptom tail tall teach
technical technique technology tedious temperature tend theme theory threshold tick ticket tidy tie
tight timer timestamp toggle tone town trade traffic transfer transform transition transparent
travel treat trend trial trick trigger trim trip trivial trouble truncate trust truth tune tuple
tutorial tweak typical ugly unable unexpected union unique universal unknown unlike unlock unsafe
unused upper urgent usage variant vary vendor verbose vertical video virtual visible visual voice
volume vote wake wall warm waste wave weak weather website weird welcome wheel wild win wind winter
wire wise worker workflow worry yellow yield young zip zone zoom
"""


@cache
def _known() -> dict[str, Commonness]:
    tiers: dict[Commonness, str] = {
        "familiar": _FAMILIAR,
        "everyday": _ENGLISH + _PROGRAMMING,
        "filler": " ".join((_FILLER, *STOPWORDS)),
    }
    return {stem: tier for tier, words in tiers.items() for stem in analyzer().analyze(words)}


def commonness(stem: str) -> Commonness:
    if stem.isdigit() and len(stem) <= _EVERYDAY_DIGITS_MAX:
        return "everyday"
    return "filler" if len(stem) == 1 and stem.isascii() else _known().get(stem, "special")
