"""The words of the mail that confirms a sign-up. All but the English are model-translated."""

from typing import NamedTuple


class Words(NamedTuple):
    title: str
    ask: str
    ask_without_sender: str
    otherwise: str


WORDS = {
    "en": Words(
        "Confirm your subscription",
        "Open the link to confirm that you want {topic} from {sender}.",
        "Open the link to confirm that you want {topic}.",
        "If you did not ask for this, ignore this mail. You will not be subscribed.",
    ),
    "ar": Words(
        "أكّد اشتراكك",
        "افتح الرابط لتأكيد رغبتك في تلقي {topic} من {sender}.",
        "افتح الرابط لتأكيد رغبتك في تلقي {topic}.",
        "إذا لم تطلب ذلك، فتجاهل هذه الرسالة.",
    ),
    "de": Words(
        "Anmeldung bestätigen",
        "Öffnen Sie den Link, um {topic} von {sender} zu abonnieren.",
        "Öffnen Sie den Link, um {topic} zu abonnieren.",
        "Falls Sie das nicht angefordert haben, ignorieren Sie diese E-Mail.",
    ),
    "es": Words(
        "Confirma tu suscripción",
        "Abre el enlace para confirmar que quieres recibir {topic} de {sender}.",
        "Abre el enlace para confirmar que quieres recibir {topic}.",
        "Si no lo has solicitado, ignora este correo.",
    ),
    "fa": Words(
        "اشتراک خود را تأیید کنید",
        "برای تأیید دریافت {topic} از {sender} پیوند را باز کنید.",
        "برای تأیید دریافت {topic} پیوند را باز کنید.",
        "اگر چنین درخواستی نداده‌اید، این ایمیل را نادیده بگیرید.",
    ),
    "fr": Words(
        "Confirmez votre abonnement",
        "Ouvrez le lien pour confirmer votre abonnement à {topic} de {sender}.",
        "Ouvrez le lien pour confirmer votre abonnement à {topic}.",
        "Si vous n'avez rien demandé, ignorez ce message.",
    ),
    "he": Words(
        "אישור ההרשמה",
        "יש לפתוח את הקישור כדי לאשר קבלת {topic} מאת {sender}.",
        "יש לפתוח את הקישור כדי לאשר קבלת {topic}.",
        "אם לא ביקשת זאת, אפשר להתעלם מההודעה.",
    ),
    "it": Words(
        "Conferma l'iscrizione",
        "Apri il link per confermare che vuoi ricevere {topic} da {sender}.",
        "Apri il link per confermare che vuoi ricevere {topic}.",
        "Se non l'hai richiesto, ignora questa email.",
    ),
    "ja": Words(
        "購読の確認",
        "{sender}の「{topic}」を購読するには、リンクを開いて確認してください。",
        "「{topic}」を購読するには、リンクを開いて確認してください。",
        "お心当たりがない場合は、このメールを無視してください。",
    ),
    "ko": Words(
        "구독을 확인해 주세요",
        "{sender}의 {topic} 구독을 확인하려면 링크를 여세요.",
        "{topic} 구독을 확인하려면 링크를 여세요.",
        "신청하지 않으셨다면 이 메일을 무시하세요.",
    ),
    "nl": Words(
        "Bevestig je aanmelding",
        "Open de link om te bevestigen dat je {topic} van {sender} wilt ontvangen.",
        "Open de link om te bevestigen dat je {topic} wilt ontvangen.",
        "Heb je hier niet om gevraagd? Negeer dan deze mail.",
    ),
    "pt": Words(
        "Confirme a sua inscrição",
        "Abra o link para confirmar que quer receber {topic} de {sender}.",
        "Abra o link para confirmar que quer receber {topic}.",
        "Se não fez este pedido, ignore este email.",
    ),
    "ru": Words(
        "Подтвердите подписку",
        "Откройте ссылку, чтобы подтвердить подписку на «{topic}» от {sender}.",
        "Откройте ссылку, чтобы подтвердить подписку на «{topic}».",
        "Если вы не подписывались, не обращайте внимания на это письмо.",
    ),
    "zh": Words(
        "请确认订阅",
        "请打开链接，确认订阅 {sender} 的“{topic}”。",
        "请打开链接，确认订阅“{topic}”。",
        "如果不是你本人的操作，请忽略这封邮件。",
    ),
    "zh-Hant": Words(
        "請確認訂閱",
        "請開啟連結，確認訂閱 {sender} 的「{topic}」。",
        "請開啟連結，確認訂閱「{topic}」。",
        "如果不是你本人的操作，請忽略這封郵件。",
    ),
}


def texts_in(language: str) -> dict[str, str]:
    """By the keys under which an app overrides them."""
    return {f"mail_{name}": text for name, text in WORDS[language]._asdict().items()}
