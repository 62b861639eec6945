// Tells the server the browser's time zone. A page drawn without it is loaded again, so that a
// time typed into a form is read in the zone that the page shows.
{
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const told = () => document.cookie.match(/(?:^|; )browser_zone=([^;]*)/)?.[1] ?? "UTC";
  if (told() !== timeZone) {
    document.cookie = `browser_zone=${timeZone}; path=/admin/; max-age=31536000; samesite=lax`;
    if (told() === timeZone) location.reload();
  }
}
