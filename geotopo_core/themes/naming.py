def shown_words(telling):
    out=[]
    for t,n in telling:
        w=t.word
        if t.kind=='text':
            for u,m in telling:
                if u.kind=='text' and w in u.word.split() and u.word!=w and m>=.35*n: w=u.word;break
        w=w.replace('_',' ').lower()
        if w not in out: out.append(w)
    return out[:8]
def theme_name(telling,core,counts,roads):
    return shown_words(telling)[0]
