"""Words of conversation that name no subject and that the published stop lists lack."""

FILLER = {
    "en": """
        i'm i've i'll i'd he'd he'll she'd she'll we're we've we'll we'd they're they've they'll
        they'd it'll it'd that'd who'd who've y'all ain't can't cannot could've would've might've
        im ive dont doesnt didnt isnt wasnt arent cant wont couldnt wouldnt shouldnt havent thats
        theres whats youre theyre hes shes gonna wanna gotta kinda sorta dunno ur rt
        lol lmao haha hahaha omg wtf imo imho tbh btw idk yeah yea yes yep yup nope nah ok okay
        oh ah eh hmm um wow hey hi hello thanks thank thx please sorry edit etc
        would could might may must shall let lets us also even still yet already ever never always
        often sometimes usually really actually probably maybe perhaps definitely basically
        literally honestly totally absolutely exactly simply pretty quite rather almost enough
        though although however anyway anyways else instead either neither whether unless since
        without within around along across among upon via per thus therefore whatever
        much many lot lots bit less least every another others several one ones two
        something anything everything nothing someone anyone everyone somebody anybody everybody
        nobody thing things stuff way well like sure
        get gets got getting gotten go goes going went gone make makes made making take takes took
        come comes came see seen saw seem seems seemed say says said saying
        think thinks thought know knows knew want wants wanted mean means guess
        give gives gave given put puts try tries tried trying tell told need needs needed able
        good better best bad worse worst great nice cool awesome amazing kind sort little
        completely especially certainly obviously seriously mostly entirely generally apparently
        except despite towards toward ago later far back away
        fuck fucking fucked shit damn hell dude guy guys
    """,
    "de": """
        ja nein mal schon halt eben einfach eigentlich vielleicht wirklich immer mehr ganz gibt
        danke bitte hallo hab wäre beim
    """,
    "es": """
        si sí así aquí ahí bien ser hacer hace puede pues solo sólo cada tan va ver gracias hola
        jaja jajaja creo ahora
    """,
    "fr": """
        ça cela cette cet ils elles tout tous toute toutes plus très trop bien aussi alors donc
        comme si quand où être avoir fait faire peut oui non merci bonjour là déjà encore vraiment
    """,
    "it": "così già poi però solo fare fatto essere può cosa sì grazie ciao quando molto",
    "pt": "pra pro tá né aí então assim ainda aqui ter ser vai fazer sim obrigado kkk kkkk vc",
    "ru": "это просто очень ещё всё вообще который которые спасибо пока",
    "ja": """
        ません でした ました ましょう でしょう だけど けれど ください ござい ありがとう そうです
        思い 思う 思っ 今 人 方 事 的 中 気 見 言 良い てる ちょっと やっぱり
    """,
    "zh": """
        转发 轉發 微博 回复 哈哈哈 哈哈哈哈 真的 真是 没有 不会 不能 不要 一个 一下 一点 知道
        觉得 应该 现在 已经 看看 看到 这是 这种 有点 确实 其实 好像 原来 居然 竟然 有人 太
        真 好 说 想 看 要 会 没 去 做 人 都 还 又 再 才 更 最 很 挺 点 个 转 中 里
        上 下 大 小 多 少 事 滴 额 恩 噢 喔 哇 唉 這 這個 這樣 這麼 那個 沒 沒有 說 還
        還是 們 我們 你們 他們 個 一個 嗎 麼 什麼 怎麼 為 為什麼 因為 會 來 對 與 於 從
        讓 給 過 後 時 裡 啊 吧 呢 著 將 並 卻 當 應該 覺得 現在 已經 時候
    """,
}
