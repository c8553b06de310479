from dataclasses import dataclass
@dataclass
class Theme:
    name:str; words:list; terms:list; threshold:float; telling:list
@dataclass
class StreetThemes:
    counts:object; themes:list; labels:object
    def summary(self): return ''
def merge_namesakes(t): return t
