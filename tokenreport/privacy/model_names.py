"""A model's name without its owner's, for the `numbers` level."""

from tokenreport.support.patterns import regex

CUSTOM_MODEL = "custom model"
_WITHHELD = "***"

_LONGEST_MODEL = 300
_SEPARATORS = "-_.:@"
_FAMILIES = (
    "claude|opus|sonnet|haiku|gpt|chatgpt|codex|o[1-9]|davinci|curie|babbage|computer-use|omni|text-embedding|gemini"
    "|gemma|deepseek|grok|glm|kimi|qwen|qwq|llama|mistral|mixtral|codestral|devstral|magistral|ministral|pixtral"
    "|minimax|command|nova|titan|phi|sonar|jamba|nemotron|mimo"
)
_VARIANTS = (
    "fable|mythos|instant|mini|nano|micro|tiny|small|medium|large|lite|flash|pro|max|plus|ultra|premier|turbo|air|fast"
    "|spark|sol|terra|luna|preview|latest|exp|experimental|beta|chat|instruct|it|base|code|coder|reasoner|reasoning|non"
    "|thinking|think|high|low|audio|realtime|image|vision|vl|tts|live|search|deep|research|moderation|oss|next|scout"
    "|maverick|distill|free|fp8|customtools|r|a"
)
_FAMILY = regex(rf"(?i)(?<![a-z0-9])(?:{_FAMILIES})(?![a-z])")
_VERSION = r"[vrkma]?\d{1,8}(?:x\d{1,2})?[bkmeov]?"
_PUBLIC_NAME = regex(
    rf"(?i)(?:{_FAMILIES})\d?(?:[-_.:@ ](?:{_FAMILIES}|{_VARIANTS}|{_VERSION})(?![a-z0-9]))*(?:\[1m\])?(?![a-z0-9])"
)
_PUBLIC_ROUTE = regex(
    r"(?i)(?:(?:ft|models|openai|anthropic|google|gemini|meta|meta-llama|amazon|cohere|mistral|mistralai|deepseek"
    r"|deepseek-ai|qwen|moonshot|moonshotai|minimax|xai|x-ai|zai|z-ai|openrouter|azure|bedrock|vertex_ai|groq|ollama"
    r"|litellm_proxy|github-copilot|global|us|eu|apac|jp|au)[/:.-])*"
)


def public_model_name(model: str) -> str:
    """The model without the names of an organisation, project, account, deployment or fine-tune.

    Those can stand anywhere in it, so only words that are known from public models' names are kept.
    """
    if model in ("", "unknown", "<synthetic>", CUSTOM_MODEL):
        return model
    route, slash, name = model[-_LONGEST_MODEL:].rpartition("/")
    family = _FAMILY.search(name)
    if not family:
        return CUSTOM_MODEL
    maker, start = name[: family.start()], family.start()
    public = _PUBLIC_NAME.match(name[start:])
    end = start + (public.end() if public else len(family[0]))
    if maker.startswith("ft:") and ":" in name[start:end]:
        end = name.index(":", start)  # the owner comes next, whatever it is called
    kept = [part for part in (route + slash, maker) if _PUBLIC_ROUTE.fullmatch(part)]
    rest = "" if end == len(name) else f"{name[end] if name[end] in _SEPARATORS else '-'}{_WITHHELD}"
    return "".join(kept) + name[start:end] + rest
