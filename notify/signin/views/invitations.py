"""The operator's pages for inviting a user, and for choosing the account that mails them."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.widgets import (
    UnfoldAdminEmailInputWidget,
    UnfoldAdminSelectWidget,
    UnfoldAdminTextInputWidget,
)

from core.models import App, Membership
from core.vocabulary import Role
from notify.signin import links, mail
from notify.signin.models import Link
from notify.signin.views.pages import page

OPERATOR = "operator"
ROLES = _(
    "A viewer looks. An editor also sends, edits, repairs and pauses. "
    "A manager also changes accounts, keys and the app's settings."
)


class InvitationForm(forms.Form):
    email = forms.EmailField(
        label=_("Email address"), max_length=254, widget=UnfoldAdminEmailInputWidget
    )
    username = forms.CharField(
        label=_("Username"),
        help_text=_("By default, the email address."),
        required=False,
        widget=UnfoldAdminTextInputWidget,
    )
    role = forms.ChoiceField(
        label=_("Role"),
        choices=[*Role.choices, (OPERATOR, _("Operator of the installation"))],
        help_text=ROLES,
        widget=UnfoldAdminSelectWidget,
    )
    app = forms.ModelChoiceField(
        App.objects.order_by("code"),
        label=_("App"),
        empty_label=None,
        required=False,
        help_text=_("An operator has every app. You can add roles in more apps afterwards."),
        widget=UnfoldAdminSelectWidget,
    )

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"]
        if user := User.objects.filter(email__iexact=email).first():
            raise ValidationError(_("The user %(name)s has this address."), params={"name": user})
        return email

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("role") != OPERATOR and not given.get("app"):
            self.add_error("app", _("Choose the app in which they get this role."))
        if self.errors:
            return
        self.user = User(
            username=given["username"] or given["email"],
            email=given["email"],
            password=make_password(None),
            is_staff=True,
            is_superuser=given["role"] == OPERATOR,
        )
        self.user.full_clean()

    @transaction.atomic
    def save(self) -> User:
        self.user.save()
        if not self.user.is_superuser:
            given = self.cleaned_data
            Membership.objects.create(user=self.user, app=given["app"], role=given["role"])
        return self.user


class MailAccountForm(forms.Form):
    account = forms.ChoiceField(
        label=_("Email account"),
        required=False,
        error_messages={"invalid_choice": _("That account has just changed. Check it again.")},
        help_text=_(
            "Whoever can read this account's mail can take over a user, so check where it sends. "
            "If its settings change, it mails no link until you approve it here again."
        ),
        widget=UnfoldAdminSelectWidget,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.accounts = {mail.version_of(each): each for each in mail.candidates()}
        choices = [(key, mail.describe(each)) for key, each in self.accounts.items()]
        self.fields["account"].choices = [("", _("None")), *choices]  # type: ignore[attr-defined]


def invite(request: HttpRequest) -> HttpResponse:
    title = _("Invite a user")
    if not settings.NOTIFY.allows_passwords:
        text = _("Users come from your company's provider. Add them to a group there.")
        return page(request, "inside", title, text=text)
    form = InvitationForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        return deliver_link(request, form.save())
    problem = mail.obstacle(mail.chosen())
    return page(request, "inside", title, form=form, button=_("Invite"), mail_problem=problem)


def deliver_link(request: HttpRequest, user: User) -> HttpResponse:
    """Mail a link for choosing a password. If no mail can leave, the operator sees it, once."""
    purpose = Link.Purpose.RESET if user.has_usable_password() else Link.Purpose.INVITATION
    url = links.issue(user, purpose)
    if problem := mail.send_link(user, purpose, url):
        context = {"problem": problem, "url": url, "owner": user, "purpose": purpose}
        return page(request, "link", _("No mail was sent"), 200, **context)
    words = gettext("A link for choosing a password was mailed to %(email)s.")
    messages.success(request, words % {"email": user.email})
    return redirect("admin:auth_user_changelist")


def mail_account(request: HttpRequest) -> HttpResponse:
    choice = mail.chosen()
    form = MailAccountForm(
        request.POST if request.method == "POST" else None,
        initial={"account": choice and mail.version_of(choice.account)},
    )
    if form.is_valid():
        mail.choose(account := form.accounts.get(form.cleaned_data["account"]))
        if account:
            words = gettext("%(account)s is approved for invitations and password resets.")
            messages.success(request, words % {"account": mail.name_of(account)})
        return redirect("admin:auth_user_mail_account")
    text = mail.obstacle(choice) or _("Invitations and password resets can be mailed.")
    if not form.accounts:
        text = _("No app has an email account that really sends. Add one under Accounts first.")
    return page(request, "inside", _("Mail to users"), text=text, form=form, button=_("Approve"))
