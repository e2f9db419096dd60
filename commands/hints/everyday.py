"""How common a word is in talk with a coding agent, which a small store's counts cannot tell."""

from functools import cache
from typing import Literal

from ...projections.fulltext.schema import analyzer
from ...projections.fulltext.tokens import STOPWORDS

Commonness = Literal["filler", "everyday", "special"]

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


@cache
def _known() -> dict[str, Commonness]:
    stems = analyzer().analyze
    known: dict[str, Commonness] = dict.fromkeys(stems(_ENGLISH + _PROGRAMMING), "everyday")
    return known | dict[str, Commonness].fromkeys(stems(" ".join((_FILLER, *STOPWORDS))), "filler")


def commonness(stem: str) -> Commonness:
    if stem.isascii() and (len(stem) == 1 or (stem.isdigit() and len(stem) <= 3)):
        return "filler" if len(stem) == 1 else "everyday"
    return _known().get(stem, "special")
